import { cli } from '../cli/support.js'
import { lastingFolders, MANIFEST, modFiles, write as writeFiles } from '../support/folders.js'

const emptyFolder = lastingFolders()

export const IMPORTS = "import { describe, expect, mock, test } from 'claude-code/testing'\n"

/** Writes files under `root`. A test file gets the kit's imports as its first line. */
export function write(root, files) {
  const withImports = ([path, text]) => [path, /\.test\.\w+$/.test(path) ? IMPORTS + text : text]
  return writeFiles(root, Object.fromEntries(Object.entries(files).map(withImports)))
}

export const folder = (files = {}) => write(emptyFolder(), files)

/** A mod named `sample`. Its hooks start on line 2 of hooks/register.ts. */
export const mod = (files, hooks = '') =>
  folder({ ...modFiles('sample', hooks, {}, 'register.ts'), [MANIFEST]: { name: 'sample' }, ...files })

/** The report of `mod-run test --json`, with the exit status and the tests by title. */
export async function report(root, ...flags) {
  const { status, lines, stderr } = await cli(['test', root, '--json', ...flags])
  if (lines.length !== 1) throw new Error(`no report: ${stderr}`)
  return { status, ...lines[0], byTitle: Object.fromEntries(lines[0].tests.map((test) => [test.title, test])) }
}

export const untimed = (output) => output.replace(/ \[\d+\.\d\dm?s\]$/gm, ' [time]')
