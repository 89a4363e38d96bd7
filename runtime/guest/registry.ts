import type { Registration } from '../contract/matcher.js'
import { covers, isPattern, isWildcard, selects } from '../contract/patterns.js'
import type { Fields } from '../contract/rows/row.js'
import { forwardingHooks } from './frames.js'
import { isMatch } from './globals/regexp-statics.js'
import { hooksError } from './host.js'
import { copyMatcher } from './matchers.js'
import { self } from './self.js'

export type HookFunction = (api: unknown, event: unknown, next: unknown) => unknown

export interface Hook {
  index: number
  pattern: string
  matcher: Fields | undefined
  run: HookFunction
  handler: HookFunction | undefined
  /** Where `on` was called. */
  stack: string | undefined
}

export type On = (pattern: unknown, ...rest: unknown[]) => { catch(handler: HookFunction): void }

/** The events that are over by the time that a `session.start` hook could register for them. */
const LOAD_EVENTS = ['engine.create', 'plugin.register', 'session.start']

/** The start of an arrow function that has no way to its third argument. A full `next` is dear, and it needs none. */
const IGNORES_NEXT = /^(async )?\(([\w$]+(, [\w$]+)?)?\) =>/
const HEAD_CHARS = 60

/** A plugin's hooks, in the order of its calls of `on`. */
export class HookRegistry {
  readonly #hooks: Hook[] = []
  readonly #byEvent = new Map<string, Hook[]>()
  /** The patterns that cannot be registered again. */
  readonly #taken = new Set<string>()

  hooksOn(event: string): Hook[] {
    let hooks = this.#byEvent.get(event)
    if (!hooks)
      this.#byEvent.set(event, (hooks = this.#hooks.filter(({ pattern }) => selects(pattern, event, self.tier))))
    return hooks
  }

  describe(): (Registration & Pick<Hook, 'stack'>)[] {
    return this.#hooks.map(({ pattern, matcher, handler, stack }) => ({
      pattern,
      matcher: matcher && copyMatcher(matcher, true),
      hasCatch: handler !== undefined,
      stack,
    }))
  }

  /** `onLateChange` is given where the plugin has loaded already. */
  add(pattern: unknown, rest: unknown[], onLateChange?: () => void): ReturnType<On> {
    if (!isPattern(pattern)) {
      throw hooksError(
        `"${String(pattern)}" is not a pattern. Write an event's name, "noun.*", "*", or "!" and a name.`,
      )
    }
    const run = rest.at(-1)
    if (typeof run !== 'function' || rest.length > 2)
      throw hooksError(`on("${pattern}") takes a hook, or a matcher and a hook`)
    if (onLateChange && LOAD_EVENTS.some((event) => covers(pattern, event))) {
      throw hooksError(`on("${pattern}") comes too late: register it while the plugin loads`)
    }
    if (this.#hooks.length >= self.rules.registrations) {
      throw hooksError(`more hooks than limits.registrations (${self.rules.registrations})`)
    }
    const matcher = rest.length === 2 && rest[0] !== undefined ? copyMatcher(rest[0]) : undefined
    if (!matcher || isWildcard(pattern)) {
      if (this.#taken.has(pattern))
        throw hooksError(`on("${pattern}") registered twice${matcher ? '' : ' without a matcher'}`)
      this.#taken.add(pattern)
    }

    if (isMatch(IGNORES_NEXT, Function.prototype.toString.call(run).slice(0, HEAD_CHARS))) forwardingHooks.add(run)
    const { stack } = new Error()
    const hook: Hook = {
      index: this.#hooks.length,
      pattern,
      matcher,
      run: run as HookFunction,
      handler: undefined,
      stack,
    }
    this.#hooks.push(hook)
    this.#byEvent.clear()
    onLateChange?.()
    return Object.freeze({
      catch(handler: HookFunction): void {
        if (typeof handler !== 'function' || hook.handler)
          throw hooksError(`on("${pattern}") takes one .catch, with a function`)
        hook.handler = handler
        onLateChange?.()
      },
    })
  }
}
