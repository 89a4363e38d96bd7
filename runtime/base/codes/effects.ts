export const EFFECTS = {
  title: 'Calls on `$`',
  errors: {
    CALL_DENIED: 'A hook refused a stage of the call.',
    DESCRIPTION_TOO_LONG: 'The description of a command is longer than the limit.',
    EFFECT_FAILED: 'A file, process or request failed.',
    EFFECT_TIMEOUT: 'A process or request ran past its time limit.',
    GRANT_MISSING: 'The plugin lacks the grant that the call needs.',
    PATH_OFF_LIMITS: 'No grant lets the plugin reach this path, as with the home folder of the installed mods.',
    LIMIT_EXCEEDED: 'A call is past the limit that the message names.',
    NAME_TAKEN: 'Another plugin has registered a command, tool or agent of that name.',
    NO_CORE: "The host dispatched an event that has a core only for a mod's own call.",
    STORE_DAMAGED: "The plugin's `store.json` cannot be parsed.",
    STORE_FORMAT_UNKNOWN: "The plugin's `store.json` was written by a later version.",
    TOO_MANY_COMMANDS: 'The plugin has registered more commands than the limit.',
  },
  notices: {
    GRANT_MISSING: 'A call was refused for lack of a grant. The message has the flag that would allow it.',
  },
}
