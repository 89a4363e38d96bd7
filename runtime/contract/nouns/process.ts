import * as z from 'zod'
import { getter, method, noValue, op, sends, takesNothing } from '../define.js'
import { fields, nonEmpty, optionalText, positive, record, texts, typed } from '../shapes.js'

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
  init: z.object({
    ...surroundings(),
    stdin: optionalText(),
    timeoutMs: positive().max(600_000).optional(),
    terminal: z.unknown().optional(),
  }).optional(),
})

const opening = () => z.object({ argv: argv(), ...surroundings() })
const spawning = () => opening().extend({ input: optionalText() })
const form = () => z.enum(['text', 'bytes'])
const signalling = () => ({ signal: nonEmpty(), to: z.enum(['child', 'group']).optional() })

/** An op on a child that `process.open` holds. */
function onChild<Shape extends z.ZodRawShape, Value = void>(shape: Shape, value = typed<Value>()) {
  const subject = record<{ argv: string[]; cwd: string; pid?: number }>().optional()
  const input = fields({ token: nonEmpty(), subject, ...shape })
  return { ...op({ input, value, grant: 'run' }), pinned: ['token', 'subject'] }
}

export const PROCESS_EVENTS = {
  'process.run': () => op({ input: fields(run()), value: typed<Completed>(), grant: 'run' }),
  'process.spawn': () => op({
    input: spawning(),
    chunk: fields({ stream: z.enum(['stdout', 'stderr']), text: z.string() }),
    value: typed<Exit>(),
    grant: 'run',
  }),
  'process.hookEnv': () => getter<Record<string, string>>('run'),
  'process.open': () => op({ input: opening(), value: typed<{ token: string; pid?: number }>(), grant: 'run' }),
  'process.send': () => onChild({ text: z.string(), base64: optionalText() }),
  'process.read': () => onChild({ as: form() }, typed<Output | { exit: Exit }>()),
  'process.signal': () => onChild(signalling()),
  'process.end': () => onChild({}),
  'process.close': () => onChild({}),
}

export const PROCESS_METHODS = {
  'process.run': () => method({ takes: run(), pack: (args) => args }),
  'process.spawn': () => sends(spawning(), { kind: 'stream' }),
  'process.hookEnv': takesNothing,
  'process.open': () => sends(opening()),
  'process.send': () => method({
    takes: {
      request: z.object({ token: nonEmpty(), text: optionalText(), base64: optionalText() })
        .refine(({ text, base64 }) => (text === undefined) !== (base64 === undefined), 'takes either text or base64'),
    },
    pack: ({ request }) => ({ ...request, text: request.text ?? '' }),
    unpack: noValue,
  }),
  'process.read': () => sends(z.object({ token: nonEmpty(), as: form().default('text') })),
  'process.signal': () => sends(z.object({ token: nonEmpty(), ...signalling() }), { unpack: noValue }),
  'process.end': () => sends(z.object({ token: nonEmpty() }), { unpack: noValue }),
  'process.close': () => sends(z.object({ token: nonEmpty() }), { unpack: noValue }),
}
