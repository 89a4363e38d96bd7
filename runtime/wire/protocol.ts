/** One kind of request: what is sent, and what comes back. Without a result, nobody needs to wait for it. */
export interface Message<Payload, Result = void> {
  payload: Payload
  result: Result
}

/** One direction between two parties: its messages by name. */
export type Protocol<Messages> = Record<keyof Messages, Message<unknown, unknown>>

/** The functions that answer one direction. */
export type Services<Messages extends Protocol<Messages>, Context> = {
  [Name in keyof Messages]: (
    payload: Messages[Name]['payload'],
    context: Context,
  ) => Messages[Name]['result'] | Promise<Messages[Name]['result']>
}
