import * as z from 'zod'
import { event, getter, method, op, sends, takesNothing } from '../rows/define.js'
import { named } from '../rows/describe.js'
import type { EventEntries } from '../rows/row.js'
import { demandContextKept } from '../rows/rules.js'
import {
  builtIn,
  count,
  fields,
  fromComposer,
  fromPlugin,
  modelContext,
  nonBlank,
  nonEmpty,
  onlyTrue,
  optionalFlag,
  optionalText,
  plainName,
  provider,
  source,
  typed,
} from '../rows/shapes.js'

const plainPresentation = (): { isFullscreen: boolean; columns: number } => ({ isFullscreen: false, columns: 80 })

const commandSpec = () =>
  z.object({
    name: plainName(),
    description: nonBlank(),
    argumentHint: optionalText(),
    immediate: optionalFlag(),
    aliases: z.array(plainName()).max(8).optional(),
    isHidden: optionalFlag(),
    isTerminalOnly: optionalFlag(),
    isWorkspaceFree: optionalFlag(),
  })

const listing = () => ({ description: z.string(), argumentHint: optionalText(), isHidden: z.boolean() })

const listedCommand = () =>
  named(
    'CommandInfo',
    z.object({
      name: z.string(),
      description: z.string(),
      source: z.enum(['builtin', 'plugin', 'user', 'mcp']),
      plugin: optionalText(),
    }),
  )

export const COMMAND_EVENTS = {
  'command.run': {
    about: 'A slash command is run. `command` is its name, without the slash.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          command: nonEmpty(),
          args: z.string(),
          origin: source(),
          presentation: fields({ isFullscreen: z.boolean(), columns: z.number(), isColorless: optionalFlag() }),
        }),
        rewritable: ['args'],
        defaults: { args: () => '', origin: fromComposer, presentation: plainPresentation },
        result: z.object({
          text: optionalText(),
          context: modelContext(),
          exitCode: count().max(255).optional(),
          ref: z.number().optional(),
          isTextDisplayOnly: onlyTrue(),
        }),
        settle: (answer, { below }) => {
          const context = answer.context ?? below.at(-1)?.context
          if (context === undefined) return answer
          demandContextKept({ context }, below)
          return { ...answer, context }
        },
        grant: 'command',
      }),
  },
  'command.describe': {
    about: 'A command is about to be listed for the person.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({ command: nonEmpty(), ...listing(), immediate: z.boolean(), provider: provider() }),
        rewritable: ['description', 'argumentHint', 'isHidden'],
        defaults: { isHidden: () => false, immediate: () => false, provider: builtIn },
        result: fields(listing()),
        neutral: ({ description, argumentHint, isHidden }) => ({
          description,
          ...(argumentHint !== undefined && { argumentHint }),
          isHidden,
        }),
      }),
  },
  'command.register': {
    about: 'Declares a slash command, which the mod then answers in a `command.run` hook.',
    build: () => op({ input: commandSpec(), value: typed(() => z.object({ command: z.string() })) }),
  },
  'command.list': {
    about: "Lists the session's commands.",
    build: () => getter(() => z.array(listedCommand())),
  },
} satisfies EventEntries

export const COMMAND_METHODS = {
  'command.run': () =>
    method({
      about: 'Runs a slash command, once the session is idle.',
      waitsForIdle: true,
      takes: { request: z.object({ command: nonEmpty(), args: z.string().default('') }) },
      pack: ({ request }, caller) => ({ ...request, origin: fromPlugin(caller), presentation: plainPresentation() }),
    }),
  'command.register': () => sends(commandSpec()),
  'command.list': takesNothing,
}
