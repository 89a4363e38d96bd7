/** Raised when a change would break a client. */
export const PROTOCOL_VERSION = 1
