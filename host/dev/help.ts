import type { Terminal } from '../terminal/terminal.js'
import { ACTIONS } from './typed-line.js'

export const LINE_HELP: readonly (readonly [typed: string, meaning: string])[] = [
  ['fix the build', 'A prompt'],
  ['/name args', "A mod's command"],
  ['!git push', 'The model calls Bash'],
  ['@Read a.txt', 'The model calls another tool. Or: @Tool {"json": 1}'],
  ['!env => A=1\\nB=2', 'The tool returns this. After =>! it fails with it'],
  ...Object.entries(ACTIONS).map(([name, { operand, about }]) => [`:${name} ${operand}`.trim(), about] as const),
]

const KEYS = 'Tab completes · Ctrl+O enters a pane or the band, Esc leaves · Ctrl+D quits'

export function showHelp(out: Terminal): void {
  const width = Math.max(...LINE_HELP.map(([typed]) => typed.length))
  out.line('You play the person and the model. ', ['bold', 'No tool really runs.'], ' A save reloads.')
  for (const [typed, meaning] of LINE_HELP) out.line('  ', ['cyan', typed.padEnd(width)], `  ${meaning}`)
  out.line(['dim', KEYS])
}
