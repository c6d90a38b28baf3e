import type { AppsManifestCreateArguments } from '@slack/web-api';
import { jsonIn, type Params, Refusal } from './refusal.js';
import { APP } from './workspace.js';

type Manifest = AppsManifestCreateArguments['manifest'];

/** Configuration tokens, and the manifest of one app. */
export class Apps {
  manifest?: Manifest;
  private rotations = 0;

  get refreshToken(): string {
    return `xoxe-1-fake-refresh-${this.rotations}`;
  }

  get accessToken(): string {
    return `xoxe.xoxp-1-fake-access-${this.rotations}`;
  }

  rotate({ refresh_token }: Params) {
    if (refresh_token !== this.refreshToken) throw new Refusal('invalid_refresh_token');
    this.rotations++;
    return { token: this.accessToken, refresh_token: this.refreshToken };
  }

  validate(params: Params): Manifest {
    const manifest = jsonIn<Manifest>(params.manifest);
    const { features, settings } = manifest ?? {};
    const faults = {
      '/display_information/name': !manifest?.display_information.name,
      '/features/bot_user/display_name': !/^[\w .'-]+$/.test(features?.bot_user?.display_name ?? ''),
      '/features/agent_view': features?.agent_view && features.assistant_view,
      '/settings': !settings?.socket_mode_enabled && !settings?.event_subscriptions?.request_url,
    };
    const errors = Object.entries(faults).flatMap(([pointer, is]) =>
      is ? [{ pointer, message: 'is not valid' }] : [],
    );
    if (!manifest || errors.length > 0) throw new Refusal('invalid_manifest', { errors });
    return manifest;
  }

  create(params: Params) {
    this.manifest = this.validate(params);
    return { app_id: APP, credentials: { client_secret: 'fake-client-secret', signing_secret: 'fake-signing-secret' } };
  }

  export({ app_id }: Params) {
    if (app_id !== APP || !this.manifest) throw new Refusal('app_not_found');
    return { manifest: this.manifest };
  }

  update(params: Params) {
    const scopesOf = ({ oauth_config }: Manifest) => oauth_config?.scopes?.bot?.toSorted().join();
    const before = scopesOf(this.export(params).manifest);
    this.manifest = this.validate(params);
    return { app_id: APP, permissions_updated: scopesOf(this.manifest) !== before };
  }
}
