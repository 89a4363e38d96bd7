export class TestServer { serve(): void {} close(): void {} }
