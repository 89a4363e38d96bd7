import { resolve } from 'node:path'
import * as z from 'zod'
import { getter, method, noValue, op, sends, takesNothing } from '../rows/define.js'
import { named, usual } from '../rows/describe.js'
import type { EventEntries } from '../rows/row.js'
import { contentOf, followChangedContent } from '../rows/rules.js'
import {
  fields,
  nonEmpty,
  nothing,
  optionalFlag,
  optionalText,
  positive,
  record,
  texts,
  typed,
} from '../rows/shapes.js'

const exit = () => named('ProcessSpawnResult', z.object({ code: z.number().nullable(), signal: z.string().nullable() }))
const stream = () => z.enum(['stdout', 'stderr'])
const output = () =>
  z.union([
    z.object({ stream: stream(), text: z.string() }),
    z.object({ stream: stream(), base64: z.string() }),
    z.object({ exit: exit() }),
  ])

const completed = () =>
  named(
    'ProcessRunResult',
    z.object({
      exitCode: z.number(),
      stdout: z.string(),
      stderr: z.string(),
      isStdoutTruncated: optionalFlag(),
      isStderrTruncated: optionalFlag(),
    }),
  )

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

const child = () => ({
  token: nonEmpty(),
  subject: usual(record(() => z.object({ argv: texts(), cwd: z.string(), pid: z.number().optional() }))),
})

/** What the ops on a child that `process.open` holds have in common. */
const ON_CHILD = { pinned: ['token', 'subject'], grant: 'run' } as const

const ending = () => op({ ...ON_CHILD, input: fields(child()), value: nothing() })

export const PROCESS_EVENTS = {
  'process.run': {
    about: 'Runs a program to its end, without a shell. It resolves whatever the exit code is.',
    build: () => op({ input: fields(run()), value: typed(completed), grant: 'run' }),
  },
  'process.spawn': {
    about: 'Starts a program and streams its output.',
    streams: true,
    build: () =>
      op({
        input: spawning(),
        chunk: fields({ stream: stream(), text: z.string() }),
        value: typed(exit),
        grant: 'run',
      }),
  },
  'process.hookEnv': {
    about: 'Gives the environment variables that a classic command hook would get.',
    build: () => getter(() => z.record(z.string(), z.string()), 'run'),
  },
  'process.open': {
    about: 'Starts a program and holds it, for `send`, `read`, `signal`, `end` and `close`.',
    build: () =>
      op({
        input: opening(),
        value: typed(() => z.object({ token: z.string(), pid: z.number().optional() })),
        grant: 'run',
      }),
  },
  'process.send': {
    about: 'Writes to the standard input of a held program.',
    build: () =>
      op({
        ...ON_CHILD,
        input: fields({ ...child(), text: z.string(), base64: optionalText() }),
        rewrite: followChangedContent,
        value: nothing(),
      }),
  },
  'process.read': {
    about: 'Gives the next output of a held program, or its exit.',
    build: () => op({ ...ON_CHILD, input: fields({ ...child(), as: form() }), value: typed(output) }),
  },
  'process.signal': {
    about: 'Sends a signal to a held program, or to its process group.',
    build: () => op({ ...ON_CHILD, input: fields({ ...child(), ...signalling() }), value: nothing() }),
  },
  'process.end': {
    about: 'Closes the standard input of a held program.',
    build: ending,
  },
  'process.close': {
    about: 'Kills a held program and lets go of it.',
    build: ending,
  },
} satisfies EventEntries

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
