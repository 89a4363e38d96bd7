import { connect, type ModSession } from 'mod-run/client'

const client = await connect({ url: 'ws://127.0.0.1:7400', token: 'token' })
const session = await client.openSession({ plugins: ['hello-mod'] })

export const portable: ModSession = session
export const text: string | undefined = (await session.dispatch('command.run', { command: 'hello' })).text
await client.close()
