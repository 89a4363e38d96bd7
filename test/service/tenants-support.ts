import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { HOOKS, modFiles, write } from '../support/folders.js'
import { ROOT, startServer } from './support'

export const tokenOf = (name) => `the-token-of-tenant-${name}`

/** A folder with a tenants file. Each tenant has a token file and a plugins root under its name. */
export function platform(entries) {
  const folder = mkdtempSync(join(ROOT, 'platform-'))
  const file = join(folder, 'tenants.json')
  const setTokens = (name, text) => writeFileSync(join(folder, `${name}.token`), text)
  const known = new Set()
  function list(given) {
    const full = Object.entries<object>(given).map(([name, entry]) => {
      if (!known.has(name)) setTokens(name, `${tokenOf(name)}\n`)
      known.add(name)
      mkdirSync(join(folder, name), { recursive: true })
      return [name, { 'token-file': `${name}.token`, 'plugins-root': [name], ...entry }]
    })
    writeFileSync(file, JSON.stringify(Object.fromEntries(full), undefined, 2))
  }
  list(entries)
  return {
    folder,
    file,
    list,
    setTokens,
    mod: (tenant, name, body, files = {}) =>
      write(join(folder, tenant, name), { ...modFiles(name, body), [HOOKS]: { modules: ['./register.js'] }, ...files }),
    async start(flags = [], nodeFlags = []) {
      const server = await startServer(['--tenants', file, '--cwd', folder, ...flags], nodeFlags)
      return { ...server, as: (name) => server.connect(tokenOf(name)) }
    },
  }
}
