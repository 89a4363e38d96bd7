export const INSTALLED = {
  title: 'Installed mods',
  errors: {
    CATALOG_INVALID: 'A marketplace.json, or the entry that was asked for, has the wrong shape.',
    CLAUDE_HOME_INVALID: "Claude Code's settings or records of plugins cannot be read.",
    HOME_INVALID: 'The folder for installed mods cannot be used.',
    LOCK_BUSY: 'Another command changed the same mod, or kept writing the lock file.',
    LOCK_FORMAT_UNKNOWN: 'The lock file was written by a later version.',
    LOCK_INVALID: 'The lock file is not JSON, or has the wrong shape.',
    MOD_NAME_TAKEN: 'A mod of this name is installed from another source.',
    MOD_NEEDED: 'The mod cannot be removed while another one depends on it.',
    MOD_NOT_FOUND: 'No such mod is installed, or its marketplace no longer lists it.',
    NOT_A_MOD: 'The plugin has neither a mod nor classic hooks.',
    SOURCE_INVALID: 'A source to install from is misspelt, leaves its folder, or is of a kind that is refused.',
    SOURCE_TOO_LARGE: 'The plugin has too many files or bytes to be installed.',
    SOURCE_UNREACHABLE: 'A source to install from is gone, or git or npm could not fetch it.',
  },
  notices: {
    FILES_LEFT_OUT: 'Links that lead out of the source, and special files, are not in the copy.',
    MOD_UNAVAILABLE: 'An installed mod does not run: its copy, or that of a dependency, no longer fits its digest.',
    OPTION_NOT_IMPORTED: "A sensitive option stays behind in Claude Code's secret store.",
    STORE_SET_ASIDE: 'A store belonged to a removed mod of the same name from another source.',
  },
}
