import { lstatSync, mkdirSync, writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { messageOf, ModError } from '../../runtime/base/errors.js'
import { isReservedName } from './claude-manifest.js'
import { shippedFiles } from './files.js'
import { openPlugin } from './find-plugins.js'
import { asJson, writeTypes } from './write-types.js'

const BASH = { tool: 'Bash', command: 'git push --force' }

/** The code of each is in `files/templates/`, written for a mod of the name `my-mod`. */
export const TEMPLATES = {
  guard: {
    description: 'Refuses forced pushes.',
    event: { event: 'tool.call', input: BASH, core: { result: { stdout: 'pushed', stderr: '', interrupted: false } } },
  },
  redactor: {
    description: 'Hides access tokens in the results of tools.',
    event: {
      event: 'tool.call',
      input: { tool: 'Bash', command: 'env' },
      core: { result: { stdout: `TOKEN=ghp_${'x'.repeat(20)}`, stderr: '', interrupted: false } },
    },
  },
  command: {
    description: 'Adds /note, which keeps notes between sessions.',
    event: { event: 'command.run', input: { command: 'note', args: 'Buy milk' } },
  },
  pane: {
    description: 'Adds /counter, which opens a pane with a counter.',
    event: { event: 'ui.render', input: { component: 'Pane', requestId: 'counter' } },
  },
}

export type TemplateName = keyof typeof TEMPLATES

/** The folder's name in the kebab case that Claude Code asks for. */
function pluginName(dir: string): string {
  const folder = basename(resolve(dir))
  const name = folder
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '')
  const refuse = (why: string): ModError => new ModError('USAGE', { message: `"${folder}" cannot name a mod: ${why}.` })
  if (name === '' || name.length > 64) throw refuse('a name has 1 to 64 Latin letters, digits and hyphens')
  if (name === 'engine' || name === 'test' || isReservedName(name)) throw refuse('the name is reserved')
  return name
}

function authorName(): string {
  try {
    return userInfo().username
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return 'unknown'
  }
}

function filesOf(template: TemplateName, name: string): Map<string, string> {
  const { description, event } = TEMPLATES[template]
  const code = [...shippedFiles(`templates/${template}`)]
  const entry = code.find(([file]) => file.startsWith('hooks/'))![0]
  const types = code.some(([file]) => file.startsWith('types/')) ? './types/index.d.ts' : undefined
  return new Map([
    [
      '.claude-plugin/plugin.json',
      asJson({ name, version: '0.1.0', description, author: { name: authorName() }, types }),
    ],
    ['hooks/hooks.json', asJson({ modules: [`./${basename(entry)}`] })],
    ...code.map(([file, text]) => [file, text.replaceAll('my-mod', name)] as const),
    ['event.json', asJson(event)],
  ])
}

/** Writes a new mod into `dir`, or nothing if one of its files is there already. Gives the paths that it wrote. */
export function scaffold(dir: string, template: TemplateName): ReturnType<typeof writeTypes> & { name: string } {
  const name = pluginName(dir)
  const files = filesOf(template, name)
  try {
    const taken = [...files.keys(), '.claude-plugin/types'].filter((file) =>
      lstatSync(join(dir, file), { throwIfNoEntry: false }),
    )
    if (taken.length > 0) {
      throw new ModError('FILE_EXISTS', {
        at: { file: dir },
        message: `Nothing was written, since it already has ${taken.join(', ')}.`,
      })
    }
    for (const [file, text] of files) {
      mkdirSync(dirname(join(dir, file)), { recursive: true })
      writeFileSync(join(dir, file), text, { flag: 'wx' })
    }
  } catch (cause) {
    if (cause instanceof ModError) throw cause
    throw new ModError('FILE_UNWRITABLE', {
      at: { file: dir },
      message: `Cannot write there: ${messageOf(cause)}.`,
      cause,
    })
  }
  const { written, notices } = writeTypes(openPlugin(dir))
  return { name, written: [...files.keys(), ...written], notices }
}
