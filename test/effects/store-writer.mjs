// A host in a process of its own, which sets keys through the probe and prints each one that was acknowledged.
import { createHost } from '../../dist/index.js'

const [dir, store, prefix, count, size = '1'] = process.argv.slice(2)
const host = createHost()
const session = await host.openSession({ plugins: [dir], store })

for (let index = 0; index < Number(count); index++) {
  const args = [`${prefix}${index}`, 'x'.repeat(Number(size))]
  const { deny } = await session.dispatch('tool.call', { tool: 'probe', method: 'store.set', args })
  console.log(deny ?? args[0])
}
await host.close()
