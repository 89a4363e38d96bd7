import manifest from '../../package.json' with { type: 'json' }
import { grantFlagHelp } from './grant-flags.js'

export const VERSION: string = manifest.version

type Row = [name: string, meaning: string]

const USAGE = `Runs Claude Code mods and classic agent hooks, the mods inside a sandbox.

Usage:
  mod-run <plugin-dir>... <event.json | ->   Run the events of a file, or of standard input
  mod-run check <plugin-dir>...              Report errors, footprint and grants; runs no mod code
  mod-run test [plugin-dir | test-file]      Run a plugin's *.test.ts files
  mod-run serve --stdio | --port N           Serve sessions over JSON-RPC
  mod-run check|test|serve --help            Show that command's flags

An event file holds one event, an array of events, or JSON Lines:
  { "event": "command.run", "input": { "command": "hello", "args": "Qwen" } }
  { "event": "tool.call", "input": { "tool": "Bash", "command": "ls" }, "core": { "result": "a.txt" } }
  { "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": { "command": "ls" } }`

const SESSION_FLAGS: Row[] = [
  ['--profile claude|qwen', 'The mod API to offer (default: claude)'],
  ['--option PLUGIN.KEY=VALUE', "Set one of a plugin's options"],
  ['--settings FILE', 'A settings file at user scope'],
  ['--workspace-settings FILE', 'A settings file at workspace scope'],
  ['--fail-closed PLUGIN', 'Refuse an event when a hook of this plugin fails'],
]

const RUN_FLAGS: Row[] = [
  ...SESSION_FLAGS,
  ['--dialect claude|qwen|cortex', "The rules of classic hooks (default: the profile's)"],
  ['--trust-hooks', "Run the plugins' classic hooks, which are not sandboxed"],
  ['--store DIR', 'Keep $.store in this folder'],
  ['--json', 'One line of JSON for each event (the default in a pipe)'],
  ['--trace', 'Show what each plugin did with each event'],
  ['--strict', 'Exit with 1 when a hook fails'],
  ['-h, --help', 'Show this text'],
  ['-v, --version', 'Show the version'],
]

const CHECK_FLAGS: Row[] = [
  ...SESSION_FLAGS,
  ['--json', 'One line of JSON for each plugin'],
  ['--strict', 'Exit with 1 when there is a warning'],
]

const SERVE_FLAGS: Row[] = [
  ['--stdio', 'Serve one client, one message a line'],
  ['--port N', 'Serve WebSocket clients. Needs a token in MOD_RUN_TOKEN or --token-file'],
  ['--host ADDRESS', 'Where to listen (default: 127.0.0.1)'],
  ['--token-file FILE', 'The bearer token'],
  ['--workers N', 'Shared workers (default: one for each core)'],
  ['--drain-ms N', 'How long open calls may go on when the server stops'],
  ['--ping-ms N', 'How long a WebSocket has to answer a ping'],
  ['--max-NAME N', 'A capacity, such as --max-sessions or --max-connections'],
  ['--schema', "Print the protocol's JSON Schema and exit"],
]

const POLICY_FLAGS: Row[] = [
  ['--plugins-root DIR', 'Load plugins from under this folder. Without one, none loads'],
  ['--cwd DIR', "Work in or beneath this folder (default: the server's)"],
  ['--allow-NAME[=LIST]', 'Give grants up to these. mod-run --help lists them'],
  ['--limit NAME=N', "Go up to this limit, in place of the profile's"],
  ['--tiers LIST', 'Use the tiers prepend, append or builtin'],
  ['--trust-hooks', "Run the plugins' classic hooks, which are not sandboxed"],
  ['--client-hooks LIST', 'Bring command, http, private-http or prompt hooks'],
]

const TEST_FLAGS: Row[] = [
  ['-t, --title PATTERN', 'Run the tests whose title contains this text or matches this regular expression'],
  ['--strict', 'Fail a test under which a hook crashed'],
  ['--json', 'Print the results as one line of JSON'],
  ['--junit FILE', 'Also write a JUnit report'],
  ['--watch', 'Run again whenever the plugin changes'],
]

const STATUSES: Row[] = [
  ['0', 'Every event was answered. A deny is an answer'],
  ['1', 'A dispatch failed, or with --strict a hook did'],
  ['2', 'Bad usage, or a bad event or settings file'],
  ['3', 'A plugin did not load'],
]

const PAGES = new Map<string, string[]>([
  [
    'check',
    [
      'Usage: mod-run check <plugin-dir>...',
      '',
      'Reports errors, footprint and grants, and runs no mod code. Exits with 3 if a plugin would not load.',
      ...section('Flags:', CHECK_FLAGS),
    ],
  ],
  [
    'test',
    [
      'Usage: mod-run test [plugin-dir | test-file]',
      '',
      "Runs a plugin's *.test.ts files. Exits with 0 if every test passed, else with 1.",
      ...section('Flags:', TEST_FLAGS),
    ],
  ],
  [
    'serve',
    [
      'Usage: mod-run serve --stdio | --port N',
      '',
      'Serves sessions over JSON-RPC. docs/service.md has the protocol and every default.',
      ...section('Flags:', SERVE_FLAGS),
      ...section('What clients may do:', POLICY_FLAGS),
    ],
  ],
])

/** The command's own page, or else that of the main job. */
export function helpLines(command: string): string[] {
  return (
    PAGES.get(command) ?? [
      ...USAGE.split('\n'),
      ...section('Flags:', RUN_FLAGS),
      ...section('Grants, given to every plugin that is named. Lists are separated by commas:', grantFlagHelp()),
      ...section('Exit status:', STATUSES),
    ]
  )
}

function section(title: string, rows: readonly Row[]): string[] {
  const width = Math.max(...rows.map(([name]) => name.length))
  return ['', title, ...rows.map(([name, meaning]) => `  ${name.padEnd(width)}   ${meaning}`)]
}
