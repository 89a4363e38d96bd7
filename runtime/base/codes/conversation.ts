export const CONVERSATION = {
  title: 'The conversation',
  errors: {
    CONVERSATION_INVALID: 'An option or an argument of the conversation does not fit.',
  },
  notices: {
    RESULT_MISFIT: "A mod gave a tool a result that is off the tool's shape. The model reads an error instead.",
  },
}
