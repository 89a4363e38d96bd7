import { isAbsolute } from 'node:path'
import * as z from 'zod'
import { isSameData } from '../../base/equal.js'
import { event, sends } from '../rows/define.js'
import { usual } from '../rows/describe.js'
import type { EventEntries } from '../rows/row.js'
import { demandContextKept, hasUniqueValues } from '../rows/rules.js'
import {
  answerOr,
  count,
  fields,
  fromEngine,
  modelContext,
  nonEmpty,
  optionalFlag,
  optionalText,
  record,
  source,
  surface,
  texts,
} from '../rows/shapes.js'

const INSTRUCTIONS_BLOCK = 'claudeMd'

const composing = () =>
  fields({
    model: usual(z.string()),
    promptModel: usual(z.string()),
    surfaces: usual(z.array(surface())),
    tools: usual(texts()),
    outputStyle: usual(fields({ name: z.string(), isKeepingCodingInstructions: z.boolean() }).nullable()),
    traits: usual(texts()),
  })

const sections = () =>
  z
    .array(fields({ id: nonEmpty(), text: z.string(), scope: z.enum(['shared', 'session']) }))
    .refine(hasUniqueValues('id'), 'two sections have the same id')
    .refine(
      (list) => list.every(({ scope }, at) => scope === 'session' || list[at - 1]?.scope !== 'session'),
      'a shared section follows a session one',
    )

const opening = () =>
  fields({
    blocks: z
      .array(fields({ name: nonEmpty(), text: z.string() }))
      .refine(hasUniqueValues('name'), 'two blocks have the same name'),
    instructionFiles: z
      .array(
        fields({
          path: z.string(),
          kind: z.enum(['managed', 'user', 'project', 'local', 'memory']),
          content: z.string(),
          parent: optionalText(),
          isUnverified: optionalFlag(),
        }),
      )
      .optional(),
  })

type Opening = z.output<ReturnType<typeof opening>>

const instructionsOf = ({ blocks }: Opening): string | undefined =>
  blocks.find(({ name }) => name === INSTRUCTIONS_BLOCK)?.text

/** The `claudeMd` block is the instruction files as text. Whichever of the two a hook changed decides the other. */
function reconcile(changed: Opening, before: Opening): Opening {
  const { instructionFiles = before.instructionFiles, ...rest } = changed
  if (instructionFiles === undefined || instructionsOf(changed) !== instructionsOf(before)) return rest
  if (isSameData(instructionFiles, before.instructionFiles)) return { ...rest, instructionFiles }
  const text = instructionFiles.map(({ path, content }) => `Contents of ${path}:\n\n${content}`).join('\n\n')
  const others = rest.blocks.filter(({ name }) => name !== INSTRUCTIONS_BLOCK)
  const at = Math.max(
    0,
    rest.blocks.findIndex(({ name }) => name === INSTRUCTIONS_BLOCK),
  )
  const blocks = text ? others.toSpliced(at, 0, { name: INSTRUCTIONS_BLOCK, text }) : others
  return { ...rest, blocks, instructionFiles }
}

const echoText = <Text>({ text }: { text: Text }): { text: Text } => ({ text })

/** What the model is told besides the person's words. */
export const MODEL_INPUT_EVENTS = {
  'prompt.section': {
    about: 'One section of the system prompt is being written. `null` leaves it out.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({ name: nonEmpty(), text: z.string().nullable() }),
        rewritable: ['text'],
        defaults: { text: () => null },
        result: fields({ text: z.string().nullable(), breakPromptCache: optionalFlag() }),
        neutral: echoText,
      }),
  },
  'prompt.compose': {
    about: 'The system prompt is being put together from its sections.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: composing(),
        rewritable: ['promptModel', 'surfaces', 'tools', 'outputStyle', 'traits'],
        defaults: { surfaces: () => [], tools: () => [], outputStyle: () => null, traits: () => [] },
        result: fields({ sections: sections() }),
        neutral: () => ({ sections: [] }),
        grant: 'prompt',
      }),
  },
  'prompt.context': {
    about: 'The context that opens a conversation is being gathered, instruction files included.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: opening(),
        rewritable: ['blocks', 'instructionFiles'],
        rewrite: reconcile,
        defaults: { blocks: () => [] },
        result: opening(),
        settle: (answer, { input, below }) => reconcile(answer, below.at(-1) ?? input),
        neutral: ({ blocks, instructionFiles }) => ({ blocks, ...(instructionFiles && { instructionFiles }) }),
      }),
  },
  'prompt.attachment': {
    about: 'The host is about to add a message of its own for the model. `null` leaves it out.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          type: nonEmpty(),
          text: z.string(),
          origin: source(),
          agentId: optionalText(),
          detail: record().optional(),
        }),
        rewritable: ['text'],
        defaults: { origin: fromEngine },
        result: fields({ text: z.string().nullable() }),
        neutral: echoText,
      }),
  },
  'prompt.mention': {
    about: 'A file that the prompt names with `@` is about to be read.',
    isRaisable: true,
    holdsTurn: true,
    build: () =>
      event({
        input: fields({
          mention: z.string(),
          path: z.string().refine(isAbsolute, 'must be absolute'),
          offset: count().optional(),
          limit: count().optional(),
          agentId: optionalText(),
        }),
        rewritable: ['path', 'offset', 'limit'],
        defaults: { mention: (_facts, { path }) => path },
        result: answerOr(
          'deny',
          'type',
          fields({
            type: z.enum(['file', 'already_read_file', 'pdf_reference']).nullable(),
            context: modelContext(),
          }),
        ),
        settle: (answer, { below }) => {
          if (answer.deny === undefined) demandContextKept(answer, below)
          return answer
        },
        repeat: (first) => first,
        neutral: () => ({ type: 'file' as const }),
        refuse: (deny) => ({ deny }),
      }),
  },
  'skill.prompt': {
    about: "A skill's text is about to be given to the model.",
    isRaisable: true,
    build: () =>
      event({
        input: fields({
          skill: nonEmpty(),
          text: z.string(),
          frontmatter: record(),
          frontmatterProblem: optionalText(),
          source: z.string(),
          pluginName: optionalText(),
          path: optionalText(),
        }),
        rewritable: ['text', 'frontmatter'],
        defaults: { frontmatter: () => ({}), source: () => 'built-in' },
        result: fields({ text: z.string() }),
        neutral: echoText,
      }),
  },
  'attribution.text': {
    about: 'The credit line of a commit or a pull request is being written.',
    isRaisable: true,
    build: () =>
      event({
        input: fields({ kind: z.enum(['commit', 'pr', 'exemption', 'remedy']), text: z.string() }),
        rewritable: ['text'],
        result: fields({ text: z.string() }),
        neutral: echoText,
      }),
  },
} satisfies EventEntries

export const MODEL_INPUT_METHODS = {
  'prompt.compose': () =>
    sends(composing().prefault({}), { about: 'Gives the sections of the system prompt, as the hooks leave them.' }),
}
