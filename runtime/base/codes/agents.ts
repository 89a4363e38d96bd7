export const AGENTS = {
  title: 'Attached agents',
  errors: {
    AGENT_SETTINGS_INVALID: "An agent's settings file does not parse or has the wrong shape, so it was left alone.",
    ATTACH_FAILED: "A file could not be written, or the agent's own program did not do its part.",
  },
  notices: {},
}
