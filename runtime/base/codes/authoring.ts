export const AUTHORING = {
  title: '`init`, `types` and `check`',
  errors: {},
  notices: {
    GUARD_WITHOUT_CATCH: 'A hook that can refuse has no `.catch`, so its failure would let the event through.',
    PLUGIN_DISABLED: 'The settings disable the plugin.',
  },
}
