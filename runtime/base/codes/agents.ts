export const AGENTS = {
  title: 'Attached agents',
  errors: {},
  notices: {},
}
