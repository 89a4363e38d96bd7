import manifest from '../../package.json' with { type: 'json' }
import { grantFlagHelp } from './grant-flags.js'

export const VERSION: string = manifest.version

const USAGE = `Runs Claude Code mods and classic agent hooks, the mods inside a sandbox.

Usage:
  mod-run <plugin-dir>... <event.json | ->   Run the events of a file, or of standard input
  mod-run check <plugin-dir>...              Report errors, footprint and grants; runs no mod code
  mod-run test [plugin-dir | test-file]      Run a plugin's *.test.ts files
  mod-run serve                              Serve sessions over JSON-RPC

An event file holds one event, an array of events, or JSON Lines:
  { "event": "command.run", "input": { "command": "hello", "args": "Qwen" } }
  { "event": "tool.call", "input": { "tool": "Bash", "command": "ls" }, "core": { "result": "a.txt" } }
  { "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": "ls" } }`

const FLAGS: [string, string][] = [
  ['--profile claude|qwen', 'The mod API to offer (default: claude)'],
  ['--dialect claude|qwen|cortex', "The rules of classic hooks (default: the profile's)"],
  ['--option PLUGIN.KEY=VALUE', "Set one of a plugin's options"],
  ['--settings FILE', 'A settings file at user scope'],
  ['--workspace-settings FILE', 'A settings file at workspace scope'],
  ['--trust-hooks', "Run the plugins' classic hooks, which are not sandboxed"],
  ['--fail-closed PLUGIN', 'Refuse an event when a hook of this plugin fails'],
  ['--store DIR', 'Keep $.store in this folder'],
  ['--json', 'One line of JSON for each event (the default in a pipe) or checked plugin'],
  ['--trace', 'Show what each plugin did with each event'],
  ['--strict', 'Exit with 1 when a hook fails, or when check warns'],
  ['-h, --help', 'Show this text'],
  ['-v, --version', 'Show the version'],
]

const TEST_FLAGS: [string, string][] = [
  ['-t, --title PATTERN', 'Run the tests whose title contains this text or matches this regular expression'],
  ['--strict', 'Fail a test under which a hook crashed'],
  ['--json', 'Print the results as one line of JSON'],
  ['--junit FILE', 'Also write a JUnit report'],
  ['--watch', 'Run again whenever the plugin changes'],
]

const STATUSES: [string, string][] = [
  ['0', 'Every event was answered. A deny is an answer'],
  ['1', 'A dispatch failed, or with --strict a hook did'],
  ['2', 'Bad usage, or a bad event or settings file'],
  ['3', 'A plugin did not load'],
]

export function helpLines(): string[] {
  return [
    ...USAGE.split('\n'),
    ...section('Flags:', FLAGS),
    ...section('Grants, given to every plugin that is named. Lists are separated by commas:', grantFlagHelp()),
    ...section('Exit status:', STATUSES),
    ...section('Flags of test, which exits with 0 if every test passed, else with 1:', TEST_FLAGS),
  ]
}

function section(title: string, rows: readonly [string, string][]): string[] {
  const width = Math.max(...rows.map(([name]) => name.length))
  return ['', title, ...rows.map(([name, meaning]) => `  ${name.padEnd(width)}   ${meaning}`)]
}
