export const CONVERSATION = {
  title: 'Conversations',
  errors: {},
  notices: {},
}
