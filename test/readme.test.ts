import { execFile } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { limitsOf, profileNamed } from '../host/session/limits.js'

const run = promisify(execFile)
const readme = readFileSync('README.md', 'utf8')
const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)]

test("the README's first command greets", async () => {
  const args = /&& node (.*?) +#/.exec(readme)[1].split(' ')
  const { stdout } = await run(process.execPath, args)
  expect(JSON.parse(stdout).result.text).toBe('Hello Qwen! Call 1.')
})

test.each([...readme.matchAll(/^mod-run (.*?) +#/gm)].map(([, args]) => args))('mod-run %s succeeds', async (args) => {
  const { stdout } = await run(process.execPath, ['dist/cli.cjs', ...args.split(' ')])
  expect(stdout).not.toBe('')
})

test("the README's host prints what its comment says", async () => {
  const code = /```js\n(.*?)```/s.exec(readme)[1]
  const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', code])
  expect(stdout.trim()).toBe(/\) \/\/ (.*)/.exec(code)[1])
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
