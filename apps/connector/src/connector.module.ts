import { type DynamicModule, Module } from '@nestjs/common';
import { Connector, ConnectorOptions } from './connector.js';

@Module({})
export class ConnectorModule {
  /** @param types the channel types that this replica takes, or all */
  static taking(types?: string[]): DynamicModule {
    return { module: ConnectorModule, providers: [Connector, { provide: ConnectorOptions, useValue: { types } }] };
  }
}
