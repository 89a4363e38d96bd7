import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { folder } from '../support/folders.js'
import { install, INSTALL_MS } from '../support/npm.js'

const root = fileURLToPath(new URL('../..', import.meta.url))

/** Installed here, for the one example that needs them: with their dependencies they would double `npm ci`'s packages. */
const MCP = ['@modelcontextprotocol/sdk@1.32.3', '@modelcontextprotocol/server-filesystem@2026.8.31']

const examples = ['embedding.md', 'classic-hooks.md'].flatMap((page) => {
  const blocks = readFileSync(join(root, 'docs', page), 'utf8').matchAll(/^```js\r?\n(.*?)^```/gms)
  return [...blocks].map(([, code], index) => ({ page, number: index + 1, code }))
})

test('the embedding guide puts the gate in front of a real MCP server', () => {
  expect(examples.filter(({ code }) => code.includes('server-filesystem'))).toHaveLength(1)
})

test.each(examples)(
  'example $number of $page runs, and its assertions hold',
  { timeout: INSTALL_MS },
  async ({ code }) => {
    const dir = folder({ 'example.mjs': code, 'package.json': {} }, 'guide-')
    if (code.includes('@modelcontextprotocol')) await install(dir, '--ignore-scripts', ...MCP)
    mkdirSync(join(dir, 'node_modules'), { recursive: true })
    symlinkSync(root, join(dir, 'node_modules/mod-run'))
    const { stderr } = await promisify(execFile)(process.execPath, [join(dir, 'example.mjs')], { cwd: root })
    expect(stderr).toBe('')
  },
)
