import { define } from '../globals/define.js'
import { ASYMMETRIC_MATCHERS } from './asymmetric.js'
import { format } from './format.js'
import { MATCHERS, type Outcome, type Verdict } from './matchers.js'

type MatcherName = keyof typeof MATCHERS
type Checks<Result> = {
  [Name in MatcherName]: (typeof MATCHERS)[Name] extends (received: unknown, ...args: infer Args) => Verdict
    ? (...args: Args) => Result
    : never
}
type Negatable<Result> = Checks<Result> & { not: Checks<Result> }
type Expectation = Negatable<void> & Record<'resolves' | 'rejects', Negatable<Promise<void>>>

interface Subject {
  received: unknown
  message: string | undefined
  settles?: 'resolves' | 'rejects'
  isNegated?: boolean
}

export class AssertionError extends Error {
  constructor(message: string) {
    super(message)
    define(this, { name: 'AssertionError' })
  }
}

function failure(subject: Subject, name: MatcherName, ...paragraphs: (string | undefined)[]): AssertionError {
  const call = ['expect(received)', subject.settles, subject.isNegated && 'not', `${name}()`].filter(Boolean).join('.')
  return new AssertionError([subject.message, call, ...paragraphs].filter(Boolean).join('\n\n'))
}

/** Throws for something that cannot be called, under `.not` too: such a check could never fail. */
function outcomeOf(subject: Subject, value: unknown): Outcome {
  if (subject.settles === 'rejects') return { threw: true, error: value }
  if (typeof value !== 'function') throw new AssertionError('expect(received).toThrow(): received is not a function')
  try {
    value()
    return { threw: false }
  } catch (error) {
    return { threw: true, error }
  }
}

function check(subject: Subject, name: MatcherName, value: unknown, args: unknown[]): void {
  const matcher = MATCHERS[name] as (received: unknown, ...args: unknown[]) => Verdict
  const verdict = matcher(name === 'toThrow' ? outcomeOf(subject, value) : value, ...args)
  if (verdict.pass !== Boolean(subject.isNegated)) return
  const expected = `Expected: ${subject.isNegated ? 'not ' : ''}${verdict.expected()}`
  const received = `Received: ${verdict.received?.() ?? format(value)}`
  throw failure(subject, name, `${expected}\n${received}`, subject.isNegated ? undefined : verdict.detail?.())
}

function checkWhenSettled(subject: Subject, name: MatcherName, args: unknown[]): Promise<void> {
  // Taken now: when the promise settles, the test's line is no longer on the stack.
  const { stack } = new Error()
  const settled =
    (how: Subject['settles'], verb: string) =>
    (value: unknown): void => {
      try {
        if (subject.settles !== how) throw failure(subject, name, `Received promise ${verb} with ${format(value)}`)
        check(subject, name, value, args)
      } catch (error) {
        if (error instanceof AssertionError) error.stack = stack
        throw error
      }
    }
  return Promise.resolve(subject.received).then(settled('resolves', 'resolved'), settled('rejects', 'rejected'))
}

class Assertion {
  readonly #subject: Subject

  static {
    for (const name of Object.keys(MATCHERS) as MatcherName[]) {
      define(this.prototype, {
        [name](this: Assertion, ...args: unknown[]): Promise<void> | void {
          const subject = this.#subject
          return subject.settles ? checkWhenSettled(subject, name, args) : check(subject, name, subject.received, args)
        },
      })
    }
  }

  constructor(subject: Subject) {
    this.#subject = subject
  }

  get not(): Assertion {
    return new Assertion({ ...this.#subject, isNegated: !this.#subject.isNegated })
  }

  get resolves(): Assertion {
    return new Assertion({ ...this.#subject, settles: 'resolves' })
  }

  get rejects(): Assertion {
    return new Assertion({ ...this.#subject, settles: 'rejects' })
  }
}

export const expect = Object.assign(
  (received: unknown, message?: string): Expectation => new Assertion({ received, message }) as unknown as Expectation,
  ASYMMETRIC_MATCHERS,
)
