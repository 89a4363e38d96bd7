import type { AbilityName, Support } from '../base/abilities.js'

/** What holds for every agent whose hooks are commands, unless its table says otherwise. */
export const HOOK_ABILITIES = {
  deny: 'yes',
  answer: { partly: 'The agent shows the answer as a blocked call. The model is told that it is none.' },
  redact: { partly: 'The agent shows a changed result as a blocked one. The model is told that it is none.' },
  toolContext: 'yes',
  promptContext: 'yes',
  promptRewrite: {
    partly: 'Text that a mod adds goes along as context. After any other change the prompt is not sent.',
  },
  submit: { partly: 'It is sent when the running turn, or else the next one, ends.' },
  system: { partly: "Mods can add sections. They cannot read or change the agent's own." },
  toolList: { partly: 'A hidden tool is still offered, and its calls are refused. Descriptions stay as they are.' },
  commands: { partly: 'They are not in the menu. The answer is shown as a blocked prompt.' },
  tools: 'yes',
  callTools: 'no',
  turns: 'yes',
  abort: { partly: "The turn's further calls are refused." },
  steps: { partly: "Mods hear a turn's last answer after it was shown, and cannot change it." },
  usage: 'no',
  model: 'no',
  ask: 'no',
  toasts: { partly: 'Each is a line of text, shown with the next event.' },
  drawing: 'no',
} satisfies Partial<Record<AbilityName, Support>>
