export const RECORDING = {
  title: 'Recording and replay',
  errors: {},
  notices: {},
}
