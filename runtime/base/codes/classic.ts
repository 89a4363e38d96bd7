export const CLASSIC = {
  title: 'Classic hooks',
  errors: {
    DIALECT_UNKNOWN: 'There is no dialect of that name.',
    HOOK_EVENT_UNKNOWN: 'The dialect has no classic event of that name.',
    HOOK_INPUT_INVALID: 'The input of a classic event does not fit.',
    MODEL_FAILED: 'The model refused the request, or its reply is empty or cut short.',
  },
  notices: {
    HALT_REQUESTED: "A hook asked to stop the turn, during a mod's own tool call.",
    HOOKS_NOT_TRUSTED: 'Hooks were left out, because their source is not trusted.',
    HOOK_CONFIG_INVALID: 'An entry of the hooks configuration is malformed, and is left out.',
    HOOK_FAILED: 'A hook failed without blocking anything.',
    HOOK_MATCHER_TIMEOUT: "A matcher's regular expression took too long.",
    HOOK_MESSAGE: "A hook's message for the person, during a mod's own tool call.",
    HOOK_OUTPUT_INVALID: "A part of a hook's output does not fit, and is ignored.",
    HOOK_SETTING_IGNORED: 'A setting is not allowed in the scope where it stands.',
    HOOK_SKIPPED: 'A hook was not run.',
    HOOK_STILL_RUNNING: 'A `MessageDisplay` hook was still running when the wait for it ended.',
    HOOK_TIMEOUT: 'A hook ran past its time limit.',
    STOP_CAP_REACHED: 'Stop hooks have blocked the end of the turn as often as is allowed.',
  },
}
