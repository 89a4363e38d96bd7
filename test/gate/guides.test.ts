import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { folder } from '../classic/support.js'

const root = fileURLToPath(new URL('../..', import.meta.url))

const examples = ['embedding.md', 'classic-hooks.md'].flatMap((page) => {
  const blocks = readFileSync(join(root, 'docs', page), 'utf8').matchAll(/^```js\r?\n(.*?)^```/gms)
  return [...blocks].map(([, code], index) => ({ page, number: index + 1, code }))
})

test('the embedding guide puts the gate in front of a real MCP server', () => {
  expect(examples.filter(({ code }) => code.includes('server-filesystem'))).toHaveLength(1)
})

test.each(examples)('example $number of $page runs, and its assertions hold', async ({ code }) => {
  const dir = folder({ 'example.mjs': code })
  mkdirSync(join(dir, 'node_modules'))
  symlinkSync(root, join(dir, 'node_modules/mod-run'))
  symlinkSync(join(root, 'node_modules/@modelcontextprotocol'), join(dir, 'node_modules/@modelcontextprotocol'))
  const { stderr } = await promisify(execFile)(process.execPath, [join(dir, 'example.mjs')], { cwd: root })
  expect(stderr).toBe('')
})
