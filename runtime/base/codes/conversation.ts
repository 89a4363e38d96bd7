export const CONVERSATION = {
  title: 'Conversations',
  errors: {
    CONVERSATION_FULL: 'Too many notes or prompts of mods wait for the model.',
    CONVERSATION_INVALID: 'An option or an argument of the conversation does not fit.',
    MODEL_UNANSWERED: "The agent's model gave no answer, or the agent has none for mods.",
    TURN_NOT_RUNNING: 'A mod named a turn that is not running.',
  },
  notices: {
    RESULT_MISFIT: "A mod gave a tool a result that is off the tool's shape. The model reads an error instead.",
  },
}
