import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, onTestFinished } from 'vitest'

export const MANIFEST = '.claude-plugin/plugin.json'
export const HOOKS = 'hooks/hooks.json'

const create = (prefix = 'mod run é-') => realpathSync(mkdtempSync(join(tmpdir(), prefix)))
const remove = (root) => rmSync(root, { recursive: true, force: true })

/** Objects are written as JSON. */
export function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content)
    writeFileSync(join(root, path), isRaw ? content : JSON.stringify(content, null, 2))
  }
  return root
}

/** A folder for the length of one test. By default its path has a space and an accent. */
export function folder(files = {}, prefix?) {
  const root = create(prefix)
  onTestFinished(() => remove(root))
  return write(root, files)
}

/** Gives a `folder` whose folders last until the end of the test file. */
export function lastingFolders() {
  const scratch = create()
  afterAll(() => remove(scratch))
  return (files = {}) => write(mkdtempSync(join(scratch, 'mod-')), files)
}

/** A mod whose `register(on, options)` has the given body. */
export function mod(name, body = '', manifest = {}, files = {}) {
  return folder({
    [MANIFEST]: { name, version: '1.0.0', ...manifest },
    [HOOKS]: { modules: ['./register.js'] },
    'hooks/register.js': `export function register(on, options) {\n${body}\n}\n`,
    ...files,
  })
}
