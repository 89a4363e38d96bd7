export { openConversation } from './open.js'

export type { Conversation } from './conversation.js'
export type { ConversationOptions, SessionOpener } from './open.js'
export type { OpenPane, Screen } from './screen.js'
export type {
  Agent,
  AgentCall,
  AgentOutput,
  ApiMessage,
  ClaudeCall,
  ModelSetup,
  PromptAnswer,
  Question,
  Remark,
  RequestUsage,
  StepAnswer,
  StepPart,
  ToolDecision,
  ToolDescription,
  ToolReply,
  TurnEnding,
  TurnResult,
} from './types.js'
