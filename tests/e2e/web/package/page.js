// A page that uses the installed package and nothing more, for test_package.py.
import { connect } from 'nestclient';

window.joining = connect({ address: location.origin });
