import { ChannelFailure, type Intake, messageOf } from '@gatehouse/core';
import type { APIGatewayBotInfo } from 'discord-api-types/v10';
import { registerCommand } from './command.js';
import type { Context } from './descriptor.js';
import { type Ending, type Passenger, runSocket } from './gateway.js';
import { awaitIdentify } from './identify-budget.js';
import { Progress } from './progress.js';
import { OP } from './protocol.js';
import { Receiver } from './receiver.js';
import { type Api, patient } from './transport.js';

const MAX_FAILED_RESUMES = 3;
const PROPERTIES = { os: process.platform, browser: 'gatehouse', device: 'gatehouse' };

type Opening = Pick<Passenger, 'greet'> & { url: string; resumes: boolean };

/** Keeps one gateway session going from socket to socket, and from replica to replica. */
export class Listener {
  private readonly progress: Progress;
  private failedResumes = 0;
  private hasCommand = false;

  constructor(
    private readonly context: Context,
    private readonly api: Api,
  ) {
    this.progress = new Progress(context);
  }

  async listen(intake: Intake): Promise<void> {
    try {
      await this.progress.load();
      const opening = this.resumption() ?? (await this.identification(intake.signal));
      if (intake.signal.aborted) return;
      const { cause, reconnectNow } = await this.receive(opening, intake);
      if (cause && !reconnectNow) throw new ChannelFailure('retry', cause);
      if (cause) this.context.log.info({ cause }, 'Reconnecting to Discord');
    } catch (error) {
      if (!intake.signal.aborted) throw error;
    } finally {
      await this.progress.write();
    }
  }

  private resumption(): Opening | undefined {
    const { session } = this.progress;
    // The count starts again, since Discord may only be out of reach, with the session still there.
    if (this.failedResumes >= MAX_FAILED_RESUMES || !session?.id) {
      this.failedResumes = 0;
      return undefined;
    }
    this.failedResumes++;
    const d = { token: this.context.credential('botToken'), session_id: session.id, seq: session.seq };
    return { url: session.resumeUrl, resumes: true, greet: async () => ({ op: OP.resume, d }) };
  }

  private async identification(signal: AbortSignal): Promise<Opening> {
    const { context } = this;
    const { url, session_start_limit } = await this.api<APIGatewayBotInfo>('GET', '/gateway/bot', { signal });
    const countIdentify = await awaitIdentify(context.state, session_start_limit, signal);
    const d = { token: context.credential('botToken'), intents: context.settings.intents, properties: PROPERTIES };
    const greet = async () => {
      await countIdentify();
      this.progress.endSession();
      return { op: OP.identify, d };
    };
    return { url, resumes: false, greet };
  }

  private async receive({ url, resumes, greet }: Opening, outer: Intake): Promise<Ending> {
    const { context, progress } = this;
    const failed = new AbortController();
    const signal = AbortSignal.any([outer.signal, failed.signal]);
    const intake: Intake = {
      signal,
      store: (events) => outer.store(events),
      healthy: () => outer.healthy(),
      every: (...task) => outer.every(...task),
    };
    const receiver = new Receiver(context, patient(this.api, signal), intake, progress);
    let isReady = false;
    let queue = Promise.resolve();
    // Nothing after a failed step is done, so the sequence number never passes an event that is not stored.
    const enqueue = (step: () => Promise<void>) => {
      queue = queue.then(() => (signal.aborted ? undefined : step())).catch((error: unknown) => failed.abort(error));
    };

    const ending = await runSocket(url, context, intake, {
      greet,
      seq: () => (progress.session?.id ? progress.session.seq : null),
      onHeartbeatAck: () => isReady && intake.healthy(),
      onDispatch: (dispatch) => {
        const opens = dispatch.t === 'READY' || dispatch.t === 'RESUMED';
        const store = receiver.accept(dispatch);
        this.failedResumes = 0;
        isReady ||= opens;
        enqueue(async () => {
          if (resumes) await receiver.catchUp();
          await store();
          intake.healthy();
          if (opens) void this.ensureCommand(signal);
        });
      },
    }).finally(() => queue);

    if (ending.endsSession) progress.endSession();
    failed.signal.throwIfAborted();
    // With no pause, a gateway that turns every socket away would be called in a tight loop.
    return { ...ending, reconnectNow: isReady && ending.reconnectNow };
  }

  private async ensureCommand(signal: AbortSignal): Promise<void> {
    const { log, settings } = this.context;
    const { session } = this.progress;
    if (this.hasCommand || !session) return;
    try {
      const status = await registerCommand(patient(this.api, signal), session.applicationId, settings.commandName);
      if (status === 'taken')
        log.warn({}, `The app has another /${settings.commandName}. Set commandName to a free name.`);
      this.hasCommand = true;
    } catch (error) {
      if (!signal.aborted) log.warn({ cause: messageOf(error) }, `Could not register /${settings.commandName}`);
    }
  }
}
