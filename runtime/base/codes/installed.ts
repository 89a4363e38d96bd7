export const INSTALLED = {
  title: 'Installed mods',
  errors: {
    HOME_INVALID: 'The folder for installed mods cannot be used.',
    LOCK_FORMAT_UNKNOWN: 'The lock file was written by a later version.',
    LOCK_INVALID: 'The lock file is not JSON, or has the wrong shape.',
  },
  notices: {},
}
