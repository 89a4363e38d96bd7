import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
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

/** The files of a mod whose `register(on, options)` has the given body, from its second line. */
export function modFiles(name, body = '', manifest = {}, entry = 'register.js') {
  return {
    [MANIFEST]: { name, version: '1.0.0', ...manifest },
    [HOOKS]: { modules: [`./${entry}`] },
    [`hooks/${entry}`]: `export function register(on, options) {\n${body}\n}\n`,
  }
}

/**
 * A mod for the length of one test, which may change it. The compile cache's key holds a mod's path, so the folder is
 * named by its content: a mod that several tests write is compiled once in each test process.
 */
export function mod(name, body = '', manifest = {}, files = {}, entry?) {
  const all = { ...modFiles(name, body, manifest, entry), ...files }
  const hash = createHash('sha256').update(JSON.stringify(all)).digest('hex').slice(0, 8)
  let root = join(process.env.TEST_SCRATCH, String(process.pid), `mod run é-${hash}`)
  while (existsSync(root)) root += '_'
  onTestFinished(() => remove(root))
  return write(root, all)
}
