import { mount } from '../shared/mount.js';
import { EmptyState } from '../shared/states.js';

mount(<EmptyState title="Nothing here yet" />);
