import * as z from 'zod'
import { usual } from '../rows/describe.js'
import { optionalFlag, optionalText, record, source, texts } from '../rows/shapes.js'
import type { SiteName } from './sites.js'
import { treeSchema } from './typed-tree.js'

const text = z.string
const flag = z.boolean
const number = z.number

const view = () => ({ view: z.object({ agentId: optionalText(), isScrolledBack: optionalFlag() }) })
const scrolling = () => ({
  bodyColumns: number(),
  scroll: z.object({ offset: number(), bodyRows: number() }),
  ...view(),
})
const band = () => ({
  hasSurvey: flag(),
  isWorking: flag(),
  isCollapsed: optionalFlag(),
  isFocused: optionalFlag(),
  maxRows: number(),
  ...scrolling(),
})
const inTranscript = () => ({ onScreen: z.object({ first: number(), last: number(), of: number() }).nullish() })
const toolUse = () => ({
  tool: text(),
  input: z.unknown(),
  isRunning: flag(),
  isErrored: flag(),
  isInterrupted: flag(),
  output: z.unknown().optional(),
})
const question = () =>
  z.object({
    question: text(),
    header: text(),
    options: z.array(z.object({ label: text(), description: text() })),
    multiSelect: flag(),
  })

/** What each site is, and the props with which Claude Code raises it. A host's props are not checked against them. */
export const SITE_PROPS = {
  Pane: {
    about: 'A pane that a mod opened with `$.ui.open`. `requestId` is its id.',
    props: () => ({
      title: text(),
      isFocused: flag(),
      placement: z.enum(['dock', 'inline', 'widget', 'full']),
      ...scrolling(),
      isPromptCovered: optionalFlag(),
      anchoredEdges: z.unknown().optional(),
    }),
  },
  AbovePrompt: { about: 'The band above the prompt box. Each mod that hooks it draws a part of its own.', props: band },
  AbovePromptList: {
    about: "The mods' parts of the band, which a hook may drop or reorder.",
    props: () => ({ ...band(), rows: z.array(z.object({ plugin: text(), tree: treeSchema() })) }),
  },
  BesidePrompt: {
    about: 'The space beside the prompt box.',
    props: () => ({ maxColumns: number(), floatRows: number(), floatColumns: number(), isWorking: flag(), ...view() }),
  },
  BesidePromptList: {
    about: 'The mods that draw beside the prompt box, which a hook may drop or reorder.',
    props: () => ({ plugins: texts() }),
  },
  Underlay: {
    about: 'The layer beneath the conversation.',
    props: () => ({ columns: number(), rows: number(), isWorking: flag(), ...view() }),
  },
  UnderlayList: {
    about: 'The mods that draw an underlay, which a hook may drop or reorder.',
    props: () => ({ plugins: texts() }),
  },
  ContextMenu: {
    about: 'The menu of a right click, which shows buttons and links.',
    props: () => ({
      row: z.object({ component: text(), requestId: text() }).optional(),
      link: z.object({ href: text(), text: optionalText() }).optional(),
      selection: z.object({ text: text(), requestId: optionalText() }).optional(),
      code: z.object({ text: text(), isBlock: flag() }).optional(),
    }),
  },
  UserMessage: {
    about: 'A prompt in the transcript.',
    props: () => ({
      text: text(),
      origin: source(),
      isExpanded: flag(),
      task: z
        .object({ id: text(), status: text(), type: text(), toolUseId: text(), durationMs: number() })
        .partial()
        .optional(),
      from: z.object({ name: text() }).optional(),
      ...inTranscript(),
    }),
  },
  AssistantMessage: {
    about: "A block of the model's text in the transcript.",
    props: () => ({ text: text(), isFirstOfReply: flag(), isSummary: optionalFlag(), ...inTranscript() }),
  },
  ToolUse: {
    about: 'A tool call in the transcript.',
    props: () => ({ tool_use_id: text(), ...toolUse(), isExpanded: optionalFlag(), ...inTranscript() }),
  },
  ToolResult: {
    about: "A tool's result in the transcript.",
    props: () => ({
      tool_use_id: text(),
      tool: text(),
      output: z.unknown(),
      isErrored: flag(),
      isExpanded: optionalFlag(),
      ...inTranscript(),
    }),
  },
  ToolGroup: {
    about: 'Several tool calls that the transcript folds into one row.',
    props: () => ({
      calls: z.array(z.object({ tool_use_id: optionalText(), ...toolUse() })),
      isActive: flag(),
      isExpanded: flag(),
      isCallsOnly: optionalFlag(),
      ...inTranscript(),
    }),
  },
  ToolProgress: {
    about: 'The hint beneath a running tool.',
    props: () => ({ tool_use_id: text(), kind: z.literal('background_hint'), hint: text() }),
  },
  CommandOutput: {
    about: "A command's answer in the transcript.",
    props: () => ({ command: text(), args: text(), text: text(), isErrored: flag(), ...inTranscript() }),
  },
  AskUserQuestion: {
    about: 'The dialog of a question. A hook may draw above it, and must keep what `next` gave.',
    props: () => ({
      tool: text(),
      questions: z.array(question()),
      metadataSource: optionalText(),
      tool_use_id: optionalText(),
    }),
  },
  Ask: {
    about: 'The dialog that asks for a permission. A hook may draw above it, and must keep what `next` gave.',
    props: () => ({
      tool: text(),
      input: record(),
      tool_use_id: text(),
      reason: optionalText(),
      plugin: optionalText(),
    }),
  },
  Spinner: {
    about: 'The line that shows that the model is at work.',
    props: () => ({
      word: text(),
      message: text().nullable(),
      suffix: usual(text()),
      mode: z.enum(['requesting', 'responding', 'thinking', 'tool-input', 'tool-use']),
    }),
  },
  TurnDuration: {
    about: 'The line that tells how long a turn took.',
    props: () => ({
      word: text(),
      durationMs: number(),
      isExpanded: optionalFlag(),
      waitingFor: z.object({ agents: number(), workflows: number() }).optional(),
      ...inTranscript(),
    }),
  },
  InfoNotice: {
    about: 'A notice of the host in the transcript.',
    props: () => ({ text: text(), command: text().nullable(), ...inTranscript() }),
  },
  SessionMode: { about: "The labels of the session's modes.", props: () => ({ modes: texts() }) },
  PromptHint: {
    about: 'The hint beneath the prompt box.',
    props: () => ({
      isDraft: flag(),
      isWorking: flag(),
      isShellMode: optionalFlag(),
      hint: text(),
      tail: optionalText(),
    }),
  },
  CodeBlock: {
    about: "A fenced block of code in the model's text.",
    props: () => ({ language: text(), source: text(), isClosed: flag() }),
  },
  Welcome: {
    about: 'The banner at the start of a session.',
    props: () => ({
      version: text(),
      model: text(),
      plan: text(),
      cwd: text(),
      agent: text().nullable(),
      isLive: flag(),
    }),
  },
  StatusLine: {
    about: 'The status line.',
    props: () => ({
      text: text().nullable(),
      isManaged: flag(),
      isWorking: flag(),
      maxRows: number(),
      columns: number(),
    }),
  },
  Placeholder: {
    about: 'The text of the empty prompt box. A hook changes the props, and draws no tree.',
    props: () => ({ text: text().nullable(), sessionId: text(), file: z.unknown() }),
  },
  AgentRow: {
    about: 'An agent in the list of running ones.',
    props: () => ({
      id: text(),
      description: text(),
      type: text(),
      status: text(),
      name: optionalText(),
      parentId: optionalText(),
      label: text(),
      rowIds: texts(),
      columns: number().optional(),
      body: optionalText(),
      isHidden: flag(),
    }),
  },
  CommandRow: {
    about: 'A command in the list that completes a slash.',
    props: () => ({ name: text(), description: text(), source: text(), plugin: optionalText() }),
  },
  Placed: {
    about: 'A row that a mod added to the transcript with `$.ui.place`.',
    props: () => ({ id: text(), plugin: text(), ...inTranscript() }),
  },
  Backdrop: {
    about: 'The background of an app that has a theme.',
    props: () => ({ scene: text(), plugin: text(), glass: z.unknown(), overrideColorScheme: optionalText() }),
  },
} satisfies Record<SiteName, { about: string; props(): z.ZodRawShape }>

/** The props of each site, by its name. */
export type SiteProps = { [Name in SiteName]: z.output<z.ZodObject<ReturnType<(typeof SITE_PROPS)[Name]['props']>>> }
