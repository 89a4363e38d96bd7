import { MessageChannel } from 'node:worker_threads'
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { OpenTable } from '../../runtime/base/open-table.js'
import { Trunk } from '../../runtime/wire/trunk.js'
import { until } from './support.js'

/** Two sessions of a shared worker, whose end notes what it hears. */
function twoBranches() {
  const { port1, port2 } = new MessageChannel()
  onTestFinished(() => port1.close())
  const heard: string[] = []
  void new Trunk(port2, (branch, { name }: any) => {
    branch.onClose(() => heard.push(`${name} closed`))
    branch.onParcel = async (parcel) => {
      heard.push(`${name} ${parcel}`)
      for (let job = 0; job < 5; job++) await undefined
      heard.push(`${name} ${parcel} done`)
    }
  })
  const trunk = new Trunk(port1)
  const [a, b] = ['a', 'b'].map((name) => trunk.open({ name, isShared: true } as any))
  return { a, b, heard, near: port1, far: port2 }
}

test("messages travel together, and a session's promise jobs run before its next one arrives", async () => {
  const { a, b, heard, near } = twoBranches()
  const post = vi.spyOn(near, 'postMessage')

  for (const parcel of ['1', '2']) for (const branch of [a, b]) branch.post(parcel)

  await until(() => expect(heard).toHaveLength(8))
  expect(heard.filter((line) => line.startsWith('a'))).toEqual(['a 1', 'a 1 done', 'a 2', 'a 2 done'])
  expect(post).toHaveBeenCalledOnce()
})

test('a branch closes after its last message, and leaves its neighbour open', async () => {
  const { a, b, heard } = twoBranches()

  a.post('last')
  a.close()
  a.post('late')
  b.post('on')

  await until(() => expect(heard).toEqual(['a last', 'a last done', 'a closed', 'b on', 'b on done']))
})

test('every branch closes with the port', async () => {
  const { a, b, far } = twoBranches()
  const onClose = vi.fn()
  for (const branch of [a, b]) branch.onClose(onClose)

  far.close()

  await until(() => expect(onClose).toHaveBeenCalledTimes(2))
})

test('a table of open things holds what a Map would, in the same order', () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(5)), { maxLength: 400, size: 'max' })

  fc.assert(
    fc.property(steps, (changes) => {
      const [table, map] = [new OpenTable<number, object>(), new Map<number, object>()]
      for (const [at, [isSet, key]] of changes.entries()) {
        for (const each of [table, map]) void (isSet ? each.set(key, { at }) : each.delete(key))
        expect([table.size, table.keys(), table.values()]).toEqual([map.size, [...map.keys()], [...map.values()]])
      }
    }),
    { seed: 1, numRuns: 20 },
  )
})
