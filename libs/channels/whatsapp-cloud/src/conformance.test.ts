import { describeChannel, startFakeWhatsApp } from '@gatehouse/testing';
import whatsapp from './index.js';

await describeChannel('WhatsApp', whatsapp, startFakeWhatsApp);
