/** Something that a mod can do only with the agent's help. A mod's other hooks and calls work in every agent. */
export interface Ability {
  /** Its row in the manual's table. */
  title: string
  /** The events whose hooks rely on it. */
  events?: readonly string[]
  /** The methods of `$` that rely on it. */
  calls?: readonly string[]
}

const AFTER_A_CALL = ['tool.call', 'tool.run', 'classic.PostToolUse', 'session.append']

export const ABILITIES = {
  deny: {
    title: 'Refuse a call',
    events: ['tool.call', 'tool.check', 'tool.run', 'classic.PreToolUse', 'classic.PermissionDenied'],
  },
  rewrite: { title: "Change a call's arguments", events: ['tool.call', 'classic.PreToolUse'] },
  answer: { title: 'Answer in place of a tool', events: ['tool.call'] },
  redact: { title: 'Change a result', events: AFTER_A_CALL },
  failure: { title: 'Hear and change a failure', events: ['tool.call', 'classic.PostToolUseFailure'] },
  toolContext: { title: 'Add context to a result', events: ['tool.call', 'classic.PostToolBatch'] },
  approve: {
    title: 'Have the person approve a call',
    events: ['tool.check', 'tool.judge', 'classic.PermissionRequest'],
  },
  promptContext: {
    title: 'Add context to a prompt, or drop it',
    events: [
      'prompt.submit',
      'prompt.context',
      'prompt.attachment',
      'classic.UserPromptSubmit',
      'classic.SessionStart',
    ],
  },
  promptRewrite: { title: 'Change a prompt', events: ['prompt.submit'] },
  submit: { title: 'Submit a prompt', calls: ['prompt.submit'] },
  system: { title: 'Change the system prompt', events: ['prompt.section', 'prompt.compose'] },
  toolList: { title: "Hide or describe the agent's tools", events: ['tool.offer', 'tool.describe'] },
  commands: { title: 'Slash commands', events: ['command.run', 'command.describe'], calls: ['command.register'] },
  tools: { title: "Mods' own tools", calls: ['tool.register'] },
  callTools: { title: "Call the agent's tools", calls: ['tool.call'] },
  turns: {
    title: 'Hear turns, and keep one going',
    events: ['turn.start', 'turn.complete', 'classic.Stop', 'session.state', 'session.stop', 'classic.Interrupt'],
  },
  abort: { title: 'Abort a turn', calls: ['turn.abort'] },
  steps: { title: "Hear and change the model's answers", events: ['turn.step'] },
  usage: { title: 'Tokens and cost', events: ['session.measure'], calls: ['session.usage'] },
  model: { title: 'Ask a model', calls: ['model.complete', 'model.stream', 'model.classify', 'model.fork'] },
  ask: { title: 'Ask the person a question', calls: ['ui.ask'] },
  toasts: { title: 'Toasts and status lines', calls: ['ui.toast', 'ui.status'] },
  drawing: {
    title: 'Bands and panes',
    events: ['ui.render', 'ui.resolve', 'ui.press', 'ui.input', 'ui.select', 'ui.message', 'ui.fault'],
    calls: ['ui.open', 'ui.close', 'ui.notify', 'ui.focus', 'ui.scroll', 'ui.blit'],
  },
} satisfies Record<string, Ability>

export type AbilityName = keyof typeof ABILITIES

/** `partly` and `no` say in a sentence or two what happens instead. */
export type Support = 'yes' | 'no' | { partly: string } | { no: string }
