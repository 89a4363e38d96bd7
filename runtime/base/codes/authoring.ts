export const AUTHORING = {
  title: '`init`, `types` and `check`',
  errors: {
    CLAUDE_NOT_LOADED: 'Claude Code would not load the plugin.',
    CLAUDE_NOT_VALID: '`claude plugin validate` would fail the plugin.',
    FILE_EXISTS: '`init` found a file in the place of one of its own, and wrote nothing.',
    FILE_UNWRITABLE: '`init` or `types` cannot write a file.',
    TYPE_ERROR: 'TypeScript finds an error in the module or in a test.',
  },
  notices: {
    CLAUDE_WARNING: '`claude plugin validate` would warn.',
    CONTRACT_NOT_FOUND: 'A dependency was not found, so its types are missing.',
    GUARD_WITHOUT_CATCH: 'A hook that can refuse has no `.catch`, so its failure would let the event through.',
    PLUGIN_DISABLED: 'The settings disable the plugin.',
    TSCONFIG_KEPT: "The mod's own `tsconfig.json` does not name the declarations.",
    TYPES_KEPT: 'Declarations that mod-run did not write were left as they are.',
  },
}
