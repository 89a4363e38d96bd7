import type { Command } from './base/io.js'

export interface CommandRow {
  name: string
  /** What follows the name. */
  usage: string
  /** Its line in `mod-run --help`. */
  summary: string
  /** An import on demand, so that no command pays for another's start-up. */
  load(): Promise<{ command: Command }>
  /** Whether it always needs a worker, which then boots while the command's own code loads. */
  needsWorker?: boolean
  /** Whether the name means the command even where a plugin folder has it. No new command may set this. */
  isReserved?: boolean
}

/** What runs when no command is named. */
export const RUN: CommandRow = {
  name: 'run',
  usage: '<plugin-dir>... <event.json | ->',
  summary: 'Run the events of a file, or of standard input',
  load: () => import('./run/run.js'),
  needsWorker: true,
  isReserved: true,
}

/** In the order of `mod-run --help`. */
export const COMMANDS: readonly CommandRow[] = [
  RUN,
  {
    name: 'add',
    usage: 'SOURCE [NAME...]',
    summary: 'Show what a mod may do, ask, and install it',
    load: () => import('./install/add.js'),
  },
  { name: 'list', usage: '', summary: 'Show the installed mods', load: () => import('./install/list.js') },
  {
    name: 'update',
    usage: '[NAME...]',
    summary: 'Fetch the installed mods again',
    load: () => import('./install/update.js'),
  },
  { name: 'remove', usage: 'NAME...', summary: 'Remove installed mods', load: () => import('./install/remove.js') },
  {
    name: 'attach',
    usage: '[AGENT...]',
    summary: 'Make an agent run the installed mods, or list the agents',
    load: () => import('./agents/attach.js'),
  },
  {
    name: 'detach',
    usage: 'AGENT...',
    summary: "Take mod-run out of an agent's settings",
    load: () => import('./agents/detach.js'),
  },
  { name: 'log', usage: '', summary: 'Show what mods did in attached agents', load: () => import('./agents/log.js') },
  {
    name: 'init',
    usage: 'NAME [--template KIND]',
    summary: 'Write a small mod with a test and types',
    load: () => import('./authoring/init.js'),
  },
  {
    name: 'types',
    usage: '[plugin-dir]',
    summary: 'Write the declarations that tsc and editors need',
    load: () => import('./authoring/types.js'),
  },
  {
    name: 'dev',
    usage: '[plugin-dir...]',
    summary: 'Try a mod in a live session that reloads on save',
    load: () => import('./authoring/dev.js'),
    needsWorker: true,
  },
  {
    name: 'check',
    usage: '[plugin-dir...]',
    summary: 'Report errors, footprint and grants; runs no mod code',
    load: () => import('./check/check.js'),
    isReserved: true,
  },
  {
    name: 'test',
    usage: '[plugin-dir | test-file]',
    summary: "Run a plugin's *.test.ts files",
    load: () => import('./test/test.js'),
    needsWorker: true,
    isReserved: true,
  },
  {
    name: 'record',
    usage: '[on | off]',
    summary: 'Record the sessions of attached agents',
    load: () => import('./agents/record.js'),
  },
  {
    name: 'replay',
    usage: 'FILE [plugin-dir...]',
    summary: 'Run a recorded session again, and show what differs',
    load: () => import('./replay/replay.js'),
  },
  {
    name: 'serve',
    usage: '--stdio | --port N',
    summary: 'Serve sessions over JSON-RPC',
    load: () => import('./serve/serve.js'),
    isReserved: true,
  },
]
