import { execFileSync } from 'node:child_process'
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { folder } from '../support/folders.js'

test('an edit of a bundle that keeps its length is run, and not the old bytecode', () => {
  const copy = folder()
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'))
  for (const file of ['cli.cjs', 'cli.bytecode']) copyFileSync(join('dist', file), join(copy, file))
  writeFileSync(join(copy, 'cli.bundle'), readFileSync('dist/cli.bundle', 'utf8').replaceAll('Usage', 'USAGE'))

  expect(execFileSync(process.execPath, [join(copy, 'cli.cjs'), '--help'], { encoding: 'utf8' })).toContain('USAGE')
})
