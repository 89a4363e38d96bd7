import { resolve } from 'node:path'
import * as z from 'zod'
import { getter, method, noValue, op, sends, takesNothing } from '../rows/define.js'
import { contentOf, followChangedContent } from '../rows/rules.js'
import { fields, nonEmpty, optionalText, positive, record, texts, typed } from '../rows/shapes.js'

type Exit = { code: number | null; signal: string | null }
type Output = { stream: 'stdout' | 'stderr'; text: string } | { stream: 'stdout' | 'stderr'; base64: string }

type Completed = {
  exitCode: number
  stdout: string
  stderr: string
  isStdoutTruncated?: boolean
  isStderrTruncated?: boolean
}

const argv = (): z.ZodArray<z.ZodString> => texts().refine(([command]) => Boolean(command), 'must start with a command')

const surroundings = () => ({
  cwd: optionalText(),
  env: z.record(z.string(), z.string()).optional(),
  sandbox: z.unknown().optional(),
})

const run = () => ({
  argv: argv(),
  init: z
    .object({
      ...surroundings(),
      stdin: optionalText(),
      timeoutMs: positive().max(600_000).optional(),
      terminal: z.unknown().optional(),
    })
    .optional(),
})

const opening = () => z.object({ argv: argv(), ...surroundings() })
const spawning = () => opening().extend({ input: optionalText() })
const form = () => z.enum(['text', 'bytes'])
const signalling = () => ({ signal: nonEmpty(), to: z.enum(['child', 'group']).optional() })

const child = () => ({ token: nonEmpty(), subject: record<{ argv: string[]; cwd: string; pid?: number }>().optional() })

/** What the ops on a child that `process.open` holds have in common. */
const ON_CHILD = { pinned: ['token', 'subject'], grant: 'run' } as const

const ending = () => op({ ...ON_CHILD, input: fields(child()), value: typed<void>() })

export const PROCESS_EVENTS = {
  'process.run': () => op({ input: fields(run()), value: typed<Completed>(), grant: 'run' }),
  'process.spawn': () =>
    op({
      input: spawning(),
      chunk: fields({ stream: z.enum(['stdout', 'stderr']), text: z.string() }),
      value: typed<Exit>(),
      grant: 'run',
    }),
  'process.hookEnv': () => getter<Record<string, string>>('run'),
  'process.open': () => op({ input: opening(), value: typed<{ token: string; pid?: number }>(), grant: 'run' }),
  'process.send': () =>
    op({
      ...ON_CHILD,
      input: fields({ ...child(), text: z.string(), base64: optionalText() }),
      rewrite: followChangedContent,
      value: typed<void>(),
    }),
  'process.read': () =>
    op({ ...ON_CHILD, input: fields({ ...child(), as: form() }), value: typed<Output | { exit: Exit }>() }),
  'process.signal': () => op({ ...ON_CHILD, input: fields({ ...child(), ...signalling() }), value: typed<void>() }),
  'process.end': ending,
  'process.close': ending,
}

export const PROCESS_METHODS = {
  'process.run': () => method({ takes: run(), pack: (args) => args }),
  'process.spawn': () => sends(spawning(), { kind: 'stream' }),
  'process.hookEnv': takesNothing,
  'process.open': () =>
    method({
      takes: { request: opening() },
      pack: ({ request }, { cwd }) => ({ ...request, cwd: resolve(cwd, request.cwd ?? '.') }),
    }),
  'process.send': () =>
    method({
      takes: {
        request: z
          .object({ token: nonEmpty(), text: optionalText(), base64: optionalText() })
          .refine(({ text, base64 }) => (text === undefined) !== (base64 === undefined), 'takes either text or base64'),
      },
      pack: ({ request: { token, text = '', base64 } }) => ({
        token,
        ...contentOf(base64 === undefined ? text : { base64 }),
      }),
      unpack: noValue,
    }),
  'process.read': () => sends(z.object({ token: nonEmpty(), as: form().default('text') })),
  'process.signal': () => sends(z.object({ token: nonEmpty(), ...signalling() }), { unpack: noValue }),
  'process.end': () => sends(z.object({ token: nonEmpty() }), { unpack: noValue }),
  'process.close': () => sends(z.object({ token: nonEmpty() }), { unpack: noValue }),
}
