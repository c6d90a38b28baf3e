import { isJSONRPCRequest, isJSONRPCResponse, type RequestId, type Transport } from '@modelcontextprotocol/client';

/** Outside the range that JSON-RPC reserves. It never leaves this process. */
export const STREAM_CUT = -47_001;

/** Fails a request whose HTTP stream ends with no answer. The SDK would leave it waiting until its time is up. */
export function failCutRequests(transport: Transport): void {
  const unanswered = new Set<RequestId | undefined>();
  const { onmessage } = transport;
  const send = transport.send.bind(transport);

  transport.onmessage = (message, extra) => {
    if (isJSONRPCResponse(message)) unanswered.delete(message.id);
    onmessage?.(message, extra);
  };
  transport.send = async (message, options) => {
    if (!isJSONRPCRequest(message)) return send(message, options);
    const { id } = message;
    const forget = () => unanswered.delete(id);
    const onRequestStreamEnd = () => {
      if (forget()) onmessage?.({ jsonrpc: '2.0', id, error: { code: STREAM_CUT, message: 'The stream was cut' } });
    };
    unanswered.add(id);
    options?.requestSignal?.addEventListener('abort', forget);
    try {
      await send(message, { ...options, onRequestStreamEnd });
    } catch (error) {
      forget();
      throw error;
    }
  };
}
