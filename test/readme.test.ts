import { execFile } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { limitsOf, profileNamed } from '../host/session/limits.js'
import { scriptedModel } from './ai-sdk/support.js'

const run = promisify(execFile)
const readme = readFileSync('README.md', 'utf8')
const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)]

test("the README's first command greets", async () => {
  const args = /&& node (.*?) +#/.exec(readme)[1].split(' ')
  const { stdout } = await run(process.execPath, args)
  expect(JSON.parse(stdout).result.text).toBe('Hello Qwen! Call 1.')
})

const examples = [...readme.matchAll(/^mod-run (.*fixtures\/.*?) +#/gm)].map(([, args]) => args)

test.each(examples)('mod-run %s succeeds', async (args) => {
  const { stdout } = await run(process.execPath, ['dist/cli.cjs', ...args.split(' ')])
  expect(stdout).not.toBe('')
})

test("the README's agent is kept from a command that the guard refuses", async () => {
  const { baseURL, lastSent } = await scriptedModel([[['shell', { cmd: 'rm -rf /' }]], 'I may not.'])
  const myAgent = `import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
    import { z } from 'zod'
    const model = createOpenAICompatible({ name: 'scripted', baseURL: '${baseURL}' })('m')
    const tools = { shell: { inputSchema: z.object({ cmd: z.string() }), execute: () => 'it ran' } }`
  const code = /```js\n(.*?)```/s.exec(readme)[1].replace(/^import .*my-agent.*$/m, myAgent)
  const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', code])

  expect(stdout).toBe('I may not.\n')
  expect(lastSent()).toContain('tool_use_error')
  expect(lastSent()).not.toContain('it ran')
})

test('every link between pages leads to a file', () => {
  const targets = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\(([\w./-]+)(?:#[\w-]+)?\)/g)].map(([, path]) =>
      join(dirname(page), path),
    ),
  )
  expect(targets.filter((target) => !existsSync(target))).toEqual([])
})

test('every limit is in the manual', () => {
  const manual = pages.map((page) => readFileSync(page, 'utf8')).join('')
  expect(Object.keys(limitsOf(profileNamed())).filter((name) => !manual.includes(`\`${name}\``))).toEqual([])
})
