// A change to a listing is a change to what users build on. If it is meant, run `npm run snapshots` and commit the diff.
import { cpSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { cli, PROJECT } from '../cli/support.js'
import { lastingFolders } from '../support/folders.js'
import { run } from '../support/npm.js'
import { apiListing } from './listing.js'

const TSC = `${PROJECT}node_modules/typescript-native/bin/tsc`
const manifest = JSON.parse(readFileSync(`${PROJECT}package.json`, 'utf8'))
/** The package with its declarations alone, which the build for tests leaves out. */
const root = lastingFolders()({ 'package.json': manifest })

beforeAll(async () => {
  symlinkSync(`${PROJECT}node_modules`, join(root, 'node_modules'))
  await run(PROJECT, process.execPath, TSC, '--noCheck', '--singleThreaded', '--outDir', join(root, 'dist/types'))
}, 300_000)

test('the public API is as listed', async () => {
  const entries = Object.entries<any>(manifest.exports)
    .filter(([path]) => !path.endsWith('.json'))
    .map(([path, { types }]) => [`mod-run${path.slice(1)}`, join(root, types)])
  await expect(apiListing(root, Object.fromEntries(entries))).toMatchFileSnapshot('public-api.txt')
})

test("the service's schema is as listed", async () => {
  const [{ title, $defs }] = (await cli(['serve', '--schema'])).lines
  const definitions = Object.keys($defs)
    .sort()
    .map((name) => `${name} ${readable($defs[name])}`)
  await expect(`${[title, ...definitions].join('\n\n')}\n`).toMatchFileSnapshot('service-schema.txt')
})

test('the hosts in hosts/ compile, except on each line that is marked as wrong', async () => {
  cpSync(`${PROJECT}test/api/hosts`, join(root, 'hosts'), { recursive: true })
  const options = [
    '--strict',
    '--noEmit',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'esnext',
    '--types',
    'node',
  ]
  const files = ['hosts/library.ts', 'hosts/client.ts', 'hosts/mistakes.ts']
  expect(await run(root, process.execPath, TSC, ...options, '--singleThreaded', ...files)).toBe('')
})

/** JSON in lines that a diff can show, without the descriptions, whose wording breaks nothing. */
function readable(value, indent = '') {
  const line = JSON.stringify(value, (key, item) => (isDescription(key, item) ? undefined : item))
  if (line.length <= 100 || typeof value !== 'object') return line
  const isList = Array.isArray(value)
  const items = Object.entries(value)
    .filter(([key, item]) => !isDescription(key, item))
    .map(([key, item]) => `${indent} ${isList ? '' : `"${key}":`}${readable(item, `${indent} `)}`)
  return `${isList ? '[' : '{'}\n${items.join(',\n')}${isList ? ']' : '}'}`
}

const isDescription = (key, item) => key === 'description' && typeof item === 'string'
