import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { connect } from 'mod-run/client'
import { expect, test } from 'vitest'
import which from 'which'
import { PATIENTLY, PROJECT, ROOT, start, startServer, TOKEN } from './support'

const haproxy = which.sync('haproxy', { nothrow: true, path: `${process.env.PATH}:/usr/sbin` })
const USERS = 6

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as any
  await once(server.close(), 'close')
  return port
}

/** A host that keeps the store itself, writes notes without a pause, and connects again when it must. */
function startUser(url) {
  const store = new Map()
  const handlers = {
    'store.get': ({ key }) => store.get(key),
    'store.set': ({ key, value }) => void store.set(key, value),
  }
  const user: any = { acknowledged: [], sessions: 0, isWriting: true }
  user.notes = (async () => {
    for (;;) {
      try {
        await using client = await connect({ url, token: TOKEN })
        const session = await client.openSession({ plugins: ['service/counter'], handlers })
        user.sessions += 1
        while (user.isWriting) {
          const note = `n${user.acknowledged.length}`
          await session.runCommand('note', note)
          user.acknowledged.push(note)
        }
        return (await session.runCommand('note')).text.split(' ')
      } catch (error) {
        if (!['CONNECTION_CLOSED', 'CONNECTION_FAILED', 'DRAINING'].includes(error.code) || !user.isWriting) throw error
        await sleep(50)
      }
    }
  })()
  return user
}

test('behind the documented HAProxy, the clients of a killed instance go on at the other with nothing acknowledged lost', async ({
  skip,
}) => {
  skip(haproxy === null, 'haproxy is not installed')
  const [doomed, survivor] = await Promise.all([startServer(), startServer()])
  const ports = { 7400: await freePort(), 7401: new URL(doomed.url).port, 7402: new URL(survivor.url).port }
  const [, config] = /```haproxy\n(.*?)```/s.exec(
    readFileSync(`${PROJECT}docs/service.md`, 'utf8').replaceAll('\r\n', '\n'),
  )
  writeFileSync(
    join(ROOT, 'haproxy.cfg'),
    config.replace(/\b740\d\b/g, (port) => ports[port]),
  )
  start(haproxy, ['-db', '-f', join(ROOT, 'haproxy.cfg')])

  const users = Array.from({ length: USERS }, () => startUser(`ws://127.0.0.1:${ports[7400]}`))
  const everyoneWrites = (more) => {
    const goals = users.map(({ acknowledged }) => acknowledged.length + more)
    return expect
      .poll(() => users.every(({ acknowledged }, n) => acknowledged.length >= goals[n]), PATIENTLY)
      .toBe(true)
  }
  await everyoneWrites(5)
  const stranded = await doomed.metric('sessions')
  expect(stranded).toBeGreaterThan(0)
  doomed.child.kill('SIGKILL')
  await doomed.child.exited
  await everyoneWrites(5)
  expect(await survivor.metric('sessions')).toBe(USERS)

  for (const user of users) user.isWriting = false
  for (const user of users) expect(await user.notes).toEqual(user.acknowledged)
  expect(users.filter(({ sessions }) => sessions === 2)).toHaveLength(stranded)
})
