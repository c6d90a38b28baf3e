import { ChannelFailure, type ChannelType } from '@gatehouse/core';
import { descriptor } from './descriptor.js';

/** Has no threads. It stands for the operator at the terminal, whom `gatehouse up` asks for decisions. */
const cli: ChannelType = {
  descriptor,
  create: () => ({ send: () => Promise.reject(new ChannelFailure('rejected', 'The terminal takes no messages.')) }),
};

export default cli;
