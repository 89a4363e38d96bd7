import type { Fields } from '../../runtime/contract/rows/row.js'
import type { Usage } from '../../runtime/contract/rows/shapes.js'
import type { ContentBlock } from '../../runtime/contract/tool-results/rules.js'
import type { EventPayload, EventResult } from '../../runtime/contract/types.js'
import type { Abortable, Later } from '../base/calls.js'
import type { ToolHost, ToolStatus } from '../gate/types.js'

export type { Abortable }

/** `agentId` names a subagent from `startAgent`. Without it, the main loop is meant. */
export type InLoop = { agentId?: string | undefined }

/** A call of one of the agent's own tools, under the agent's own names. */
export interface AgentCall extends InLoop {
  tool: string
  input: Fields
  id?: string | undefined
  /** For `callTool`: the person made the call, as with `!command`. It belongs to no turn, and starts none. */
  isPersons?: boolean | undefined
}

/** What one of the agent's tools gave. */
export interface AgentOutput {
  /** The output as text. For a shell: what the command printed. For a file: its content, without line numbers. */
  text: string
  isError?: boolean | undefined
  /** A shell's. Anything but 0 makes the call a failure. */
  exitCode?: number | undefined
  /** The result in the shape of Claude Code's tool. By default it is made from `text` and the arguments. */
  result?: unknown
  /** Text and image blocks of the Messages API, where the output is more than text. */
  blocks?: ContentBlock[] | undefined
}

/** A call as mods see it. */
export interface ClaudeCall {
  tool: string
  input: Fields
}

/** A tool that differs from Claude Code's in its names alone. It is plain data. */
export interface RenamedTool {
  /** Claude Code's name for the tool. */
  as: string
  /** Claude Code's name for each argument. Other arguments keep their own. */
  args?: Readonly<Record<string, string>> | undefined
}

/** A tool that differs in more than names. One call of it may be several of Claude Code's. */
export interface TranslatedTool {
  /** Claude Code's name for it, if all its calls have the same. Mods can then hide, describe and call it. */
  name?: string | undefined
  /** A throw refuses the call, since no mod could judge it. */
  toClaude(input: Fields): ClaudeCall | ClaudeCall[]
  /** The agent's arguments after a mod has changed the calls. Without an answer, such a call is refused. */
  fromClaude?(calls: ClaudeCall[], original: Fields): Fields | undefined
  /** The share of the output that belongs to one of the calls. By default each gets all of it. */
  output?(output: AgentOutput, call: ClaudeCall, index: number): AgentOutput
}

export type ToolDescription = RenamedTool | TranslatedTool

/** Something for the person, never for the model. It holds a mod's text, so show it as plain text. */
export interface Remark {
  /** A `status` replaces the plugin's last one, and clears it with an empty text. */
  kind: 'toast' | 'status' | 'notice'
  text: string
  plugin?: string | undefined
}

export interface Question {
  question: string
  header: string
  options: string[]
  multiSelect: boolean
  /** It stands in for `approve`, so only one of the options is an answer. A mod's own question never has this. */
  isPermission?: true
}

/** The tokens of one request. `input_tokens` leaves out those of the cache. */
export type RequestUsage = Partial<Usage> & { model?: string | undefined; costUsd?: number | undefined }

export type CompletionRequest = EventPayload<'model.complete'>

export interface ApiMessage {
  role: 'user' | 'assistant'
  content: string | ContentBlock[]
}

export interface ScreenOptions {
  columns: number
  rows?: number | undefined
  /** Called when `conversation.screen` has something new to paint. */
  onChange?(): void
}

/** What the agent has and knows. All of it is optional. The permission functions get calls as mods see them. */
export interface Agent extends Pick<ToolHost, 'validate' | 'permission' | 'judge' | 'approve'> {
  /** By the agent's name for the tool. A tool that is not described passes under its own name. */
  tools?: Readonly<Record<string, ToolDescription>> | undefined
  /** The model's id, until a step names another. */
  model?: string | undefined
  /** In tokens. The default is 200,000. */
  contextWindow?: number | undefined
  /** The messages of a conversation that is being resumed. */
  history?: readonly ApiMessage[] | undefined
  /** The two-step form: how long a call may wait in the mods before the calls that are parked make way. */
  stallMs?: number | undefined
  screen?: ScreenOptions | undefined
  /** Gives a label or free text, or nothing for a dismissal. It also stands in for a missing `approve`. */
  ask?(question: Question, context: { signal: AbortSignal }): Later<string | undefined>
  /** Answers `$.model.*` and prompt hooks. */
  complete?(
    request: CompletionRequest,
    context: { signal: AbortSignal },
  ): Later<string | { text: string; usage?: RequestUsage | undefined }>
  /** Without it, remarks wait in the `remarks` of the conversation's next answer. */
  show?(remark: Remark): void
  /** Runs a tool that a mod calls with `$.tool.call`. Nothing, for a tool that the agent does not have. */
  runTool?(call: AgentCall, context: { signal: AbortSignal }): Later<AgentOutput | undefined>
  /** A mod has submitted a prompt between turns: hand it to `prompt`. Without this, it waits for `endTurn`. */
  onPrompt?(text: string): void
  /** A mod has aborted the turn: stop it, and call `endTurn`. Its further calls and steps are refused in any case. */
  onAbort?(): void
}

/** What every answer of the conversation carries. */
export interface WithRemarks {
  remarks: Remark[]
}

export interface PromptOptions extends Abortable {
  /** Set for a prompt that joins the running turn. Otherwise a running turn counts as aborted. */
  joinsTurn?: boolean | undefined
  /** The default is `{ kind: 'composer' }`. */
  origin?: EventPayload<'prompt.submit'>['origin'] | undefined
  attachments?: EventPayload<'prompt.submit'>['attachments']
}

export type PromptAnswer = WithRemarks &
  /** `attachments` is present if mods changed them. Send only those that it still lists. */
  (
    | {
        action: 'send'
        text: string
        isChanged: boolean
        context: string[]
        attachments?: PromptOptions['attachments']
      }
    /** A mod's command has run. Show `text`, and send nothing. */
    | { action: 'answered'; text: string; exitCode?: number | undefined }
    | { action: 'dropped'; reason: string }
  )

export interface ListedTool {
  name: string
  description?: string | undefined
}

export interface OwnSetup {
  system?: string | undefined
  tools?: readonly ListedTool[] | undefined
  model?: string | undefined
}

/** What the model is to be told. */
export interface ModelSetup {
  system: string
  /** What mods added, for an agent that can only append to its system prompt. */
  addedSystem: string
  /** The agent's tools that mods leave on offer. */
  tools: { name: string; description: string }[]
  /** The tools that mods registered. Run them with `callTool`, with no function. */
  modTools: { name: string; description: string; inputSchema: Fields }[]
}

/** What the model reads of a call. */
export interface ToolReply extends WithRemarks {
  status: ToolStatus
  text: string
  /** Present where the model reads more than text. They then stand in place of `text`. */
  blocks?: ContentBlock[] | undefined
  isError: boolean
  /** Unless this is false, the tool's own output must not reach the model. */
  isChanged: boolean
  /** Further texts for the model, to be sent after the result. */
  context: string[]
  /** Set when a hook or the person ends the turn. */
  halt?: { reason?: string } | undefined
}

export interface BeforeToolOptions extends Abortable {
  /** With `false`, a call whose arguments a mod changed is refused. */
  canRewrite?: boolean | undefined
  /** With `true`, a question for the person comes back as `ask`, and the agent must put it before it runs the tool. */
  canAsk?: boolean | undefined
}

export type ToolDecision =
  | (WithRemarks & { action: 'run'; id: string; input: Fields; isChanged: boolean; ask?: string | undefined })
  /** The tool must not run. A mod refused the call, or answered it. */
  | (ToolReply & { action: 'reply' })

export type StopReason = NonNullable<EventResult<'turn.step'>['stopReason']>

/** A piece of the model's answer. A part that mods pass on keeps any further fields that it had. */
export type StepPart =
  /** A change of `kind` or `id` starts a new block. */
  | { kind: 'text' | 'thinking'; text: string; id?: string | undefined }
  | { kind: 'tool'; id: string; tool: string; input: Fields }
  | { kind: 'stop'; stopReason?: StopReason | undefined; usage?: RequestUsage | undefined }
  /** Anything else in the agent's stream. It keeps its place, and mods cannot read it. */
  | { kind: 'other'; value: unknown }

export interface StepRequest {
  /** The model to ask, which a mod may have changed. */
  model: string
  effort?: EventPayload<'turn.step'>['effort']
  /** Texts to add to the messages first. */
  context: string[]
}

export interface StepOptions extends Abortable, InLoop {
  model?: string | undefined
  effort?: EventPayload<'turn.step'>['effort']
}

/** The model's answer as it is stored, and as the model is to read it from now on. */
export interface StepAnswer extends WithRemarks {
  text: string
  toolCalls: { id: string; tool: string; input: Fields }[]
  /** Set when a hook ended the turn after the last tools. No request was made. */
  halt?: { reason?: string } | undefined
}

export interface PastAnswer {
  text?: string | undefined
  toolCalls?: StepAnswer['toolCalls'] | undefined
  stopReason?: StopReason | undefined
  usage?: RequestUsage | undefined
}

export interface TurnEnding extends InLoop {
  /** The default is `answer`. */
  reason?: EventPayload<'turn.complete'>['reason'] | undefined
  /** The last answer and its usage, from an agent that reports no steps. */
  answer?: string | undefined
  usage?: RequestUsage | undefined
  /** With the reason `error`: what the model's client threw. */
  error?: unknown
}

export interface TurnResult extends WithRemarks {
  /** A Stop hook keeps the turn going: send this to the model, and call `endTurn` again after its answer. */
  continueWith?: string | undefined
  /** The last answer. For a subagent: its report, as its parent is to read it. */
  answer: string
  /** What mods submitted. Hand each to `prompt`, as a new turn. */
  prompts: string[]
}

export interface AgentRequest extends Abortable {
  prompt: string
  description?: string | undefined
  /** The default is `general-purpose`. */
  type?: string | undefined
  model?: string | undefined
  /** The id of the tool call that starts it. */
  toolUseId?: string | undefined
  parentAgentId?: string | undefined
}

export type AgentStart = WithRemarks &
  (
    | { action: 'start'; agentId: string; prompt: string; type: string; model: string; context: string[] }
    | { action: 'denied'; reason: string }
  )

export interface CompactOptions extends Abortable {
  trigger?: 'manual' | 'auto' | undefined
  instructions?: string | undefined
}

/** Has the agent's model summarise the conversation. */
export type Summarise = (
  request: { instructions: string | undefined; messages: { role: 'user' | 'assistant'; text: string }[] },
  context: { signal: AbortSignal },
) => Later<string | { text: string; usage?: RequestUsage | undefined }>

export type Compaction = WithRemarks &
  (
    | { action: 'replace'; messages: { role: 'user' | 'assistant'; text: string }[]; context: string[] }
    | { action: 'skipped'; reason: string }
  )
